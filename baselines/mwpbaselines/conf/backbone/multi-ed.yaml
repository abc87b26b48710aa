title: Multi-E/D
citation: >-
  Shen and Jin (2020), Solving Math Word Problems with Multi-Encoders and Multi-Decoders, COLING
version: 1
order: 60
target: mwpbaselines.backbones.multi_ed:MultiED
settings:
  parser: auto
  backbone:
    teacher_forcing: 0.83  # the share of batches in which the sequence decoder is fed gold symbols
    word2vec: true  # start the embeddings from word2vec of the training texts
when:
  preset:
    paper: {parser: spacy}
limits:
  backbone.teacher_forcing: {min: 0, max: 1}
