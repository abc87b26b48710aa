# What `mwpbench tune` searched for the preset `medium`. See docs/results.md.
model.hidden: [192, 256]
