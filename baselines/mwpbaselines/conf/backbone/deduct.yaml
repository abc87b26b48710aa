title: DeductReasoner
citation: >-
  Jie, Li and Lu (2022), Learning to Reason Deductively: Math Word Problem Solving as Complex
  Relation Extraction, ACL
version: 1
order: 70
target: mwpbaselines.backbones.deduct:DeductReasoner
declares: [mwpbaselines.settings.backbones:DeductSettings]
settings:
  decode:
    beam: 1
when:
  preset:
    small:
      model: {min_constant_count: 10}  # a step's work grows with the square of the pool
