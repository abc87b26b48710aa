# What `mwpbench tune` searched for the preset `medium`. See docs/results.md.
model.dropout: [0.25, 0.35]
