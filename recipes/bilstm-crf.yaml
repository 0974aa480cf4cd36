# Word vectors and a character BiLSTM, under a BiLSTM and a CRF. It downloads nothing.
# Lample, Ballesteros, Subramanian, Kawakami and Dyer 2016.
embedders: [words, char-bilstm]
context_layer: {type: bilstm, layers: 2}
model_scheme: BIOES
