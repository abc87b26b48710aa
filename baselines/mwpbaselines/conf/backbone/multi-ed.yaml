title: Multi-E/D
citation: >-
  Shen and Jin (2020), Solving Math Word Problems with Multi-Encoders and Multi-Decoders, COLING
version: 1
order: 60
target: mwpbaselines.backbones.multi_ed:MultiED
declares: [mwpbaselines.settings.backbones:MultiEDSettings]
settings:
  parser: auto
  model:
    word2vec: true
when:
  preset:
    paper: {parser: spacy}
# Its word2vec was once a setting of its own, by which ids still go.
neutral:
  model.word2vec: true
retired:
  - {backbone.word2vec: true}
  - {preset: [medium], model.word2vec: true}
