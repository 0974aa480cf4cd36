# A multi-view CRF, for data that has parts of speech beside the words: as `pos`, or in the second column.
# Each view has its own network, and a loss pulls their projections together.
embedders:
  - {type: transformer, view: words}
  - {type: column, name: pos, number: 2, view: pos}
context_layer: {type: bilstm, size: 100}
view_agreement: 0.1
