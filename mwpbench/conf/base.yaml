# What every run has, whichever preset, backbone and method it uses.
settings:
  dataset:
    train_file: null
  validate: false
  select: last
  device: auto
  threads: 1
  checkpoint_minutes: 5.0
limits:
  select: {choices: [last, validation]}
  device: {choices: [auto, cpu, cuda]}
  parser: {choices: [auto, spacy, none]}
  threads: {min: 1, max: 1024}
  checkpoint_minutes: {min: 0}
neutral:
  validate: false
  select: last
not_in_id: [dataset.train_file, device, threads, checkpoint_minutes]
