# What every run has, whichever preset, backbone and method it uses.
declares: [mwpbench.run_settings:DatasetSettings, mwpbench.run_settings:RunSettings]
