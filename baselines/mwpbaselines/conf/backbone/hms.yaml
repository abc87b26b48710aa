title: HMS
citation: >-
  Lin et al. (2021), HMS: A Hierarchical Solver with Dependency-Enhanced Understanding for Math
  Word Problem, AAAI
version: 1
order: 40
target: mwpbaselines.backbones.hms:HMS
settings:
  parser: auto
  model:
    word2vec: true
  decode:
    beam: 1
when:
  preset:
    paper: {parser: spacy}
# Its word2vec was once a setting of its own, by which ids still go.
neutral:
  model.word2vec: true
retired:
  - {backbone.word2vec: true}
  - {preset: [medium], model.word2vec: true}
