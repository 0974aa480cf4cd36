# An iterated dilated CNN and a CRF, over word vectors and shapes. It is the fastest, and downloads nothing.
# Strubell, Verga, Belanger and McCallum 2017.
embedders: [words, shape]
context_layer: {type: id-cnn, dilations: [1, 2]}
