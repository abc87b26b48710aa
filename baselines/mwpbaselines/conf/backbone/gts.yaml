title: GTS
version: 1
order: 20
target: mwpbaselines.backbones.gts:GTS
