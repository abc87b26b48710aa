title: HMS
citation: >-
  Lin et al. (2021), HMS: A Hierarchical Solver with Dependency-Enhanced Understanding for Math
  Word Problem, AAAI
version: 1
order: 40
target: mwpbaselines.backbones.hms:HMS
settings:
  parser: auto
  backbone:
    word2vec: true  # start the embeddings from word2vec of the training texts
  decode:
    beam: 1
when:
  preset:
    paper: {parser: spacy}
