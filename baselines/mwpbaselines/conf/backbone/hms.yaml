title: HMS
version: 1
order: 40
target: mwpbaselines.backbones.hms:HMS
settings:
  parser: auto
  backbone:
    word2vec: true
  decode:
    beam: 1
when:
  preset:
    paper: {parser: spacy}
