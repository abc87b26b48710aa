# The published sizes are the declared defaults, so there is little to change.
title: The published settings
when:
  dataset:
    svamp:
      model: {min_word_count: 1}
