# Word vectors and a character CNN, under a BiLSTM and a CRF. It downloads nothing.
# Ma and Hovy 2016.
embedders: [words, char-cnn]
context_layer: {type: bilstm, layers: 2}
model_scheme: BIOES
