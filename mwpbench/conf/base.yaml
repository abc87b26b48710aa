# What every run has, whichever preset, backbone and method it uses.
settings:
  dataset:
    train_file: null
  validate: false
  select: last
  device: auto
  threads: 1
limits:
  select: {choices: [last, validation]}
  device: {choices: [auto, cpu, cuda]}
  parser: {choices: [auto, spacy, none]}
  threads: {min: 1, max: 1024}
neutral:
  validate: false
  select: last
