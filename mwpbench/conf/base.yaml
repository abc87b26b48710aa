# What every run has, whichever preset, backbone and method it uses.
settings:
  dataset:
    train_file: null
    train_share: 1.0
  validate: false
  select: last
  tuning_trials: 0
  device: auto
  threads: 1
  checkpoint_minutes: 5.0
limits:
  dataset.train_share: {min: 0.0001, max: 1}
  select: {choices: [last, validation]}
  device: {choices: [auto, cpu, cuda]}
  parser: {choices: [auto, spacy, none]}
  tuning_trials: {min: 0}
  threads: {min: 1, max: 1024}
  checkpoint_minutes: {min: 0}
neutral:
  dataset.train_share: 1.0
  validate: false
  select: last
not_in_id: [dataset.train_file, device, threads, checkpoint_minutes, tuning_trials]
