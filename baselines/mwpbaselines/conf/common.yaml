# What every cell has, under any preset.
declares:
  - mwpbaselines.settings.neural:ModelSettings
  - mwpbaselines.settings.neural:TrainSettings
  - mwpbaselines.settings.neural:DecodeSettings
stages:
  features:
    target: mwpbaselines.inputs.features:store_features
    cost: mwpbaselines.cost:features
    whole_dataset: true
    settings: [model.pretrained]
    when: {model.finetune: [false]}
    unless: {model.pretrained: [null]}
