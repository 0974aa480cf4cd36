# A good model soon, on your own data: little more than one pass, with the lowest quarter of the layers frozen.
# hf-tagger train fast --train train.conll
schedule: short
frozen_layers: 0.25
