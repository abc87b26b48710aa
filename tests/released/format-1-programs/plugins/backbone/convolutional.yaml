title: Convolutional
target: convolutional:Convolutional
settings:
  backbone:
    depth: 3
limits:
  backbone.depth: {min: 1}
