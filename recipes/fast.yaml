# A good model soon, on your own data: one and a half passes, with the lowest third of the layers frozen.
# hf-tagger train fast --train train.conll
schedule: fast
frozen_layers: 0.34
