# Semantic roles for a given predicate, with stacked LSTMs that alternate in direction. It downloads nothing.
# Zhou and Xu 2015. The data is as for srl.
embedders: [words, predicate]
context_layer: {type: bilstm, layers: 4, alternate: true, dropout: 0.1}
dropout: 0.2
unscored: [V]
