title: GTS
version: 1
target: mwpbaselines.backbones.gts:GTS
