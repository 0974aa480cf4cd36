# Semantic roles for a given predicate, with a transformer.
# Each record has `tokens`, `tags` and the `predicate`'s position. In a column file, the span V shows it.
embedders:
  - {type: transformer, predicate: true}
unscored: [V]
