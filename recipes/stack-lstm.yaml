# A transition-based chunker with stack LSTMs, over word vectors and a character BiLSTM. It downloads nothing.
# Lample, Ballesteros, Subramanian, Kawakami and Dyer 2016.
embedders: [words, char-bilstm]
decoder: stack-lstm
