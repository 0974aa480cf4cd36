train: null
merge: []
dev: null
test: null
unlabelled: null
rules: null
output: runs/dilated
format: null
column: null
word_column: null
scheme: null
task: null
labels: null
encoding: null
types: null
unknown: null
repair: conlleval
model: null
layers: null
teacher: null
embedders:
- type: words
  size: 100
  file: vectors.txt
  limit: 100000
  view: ''
- type: gazetteer
  file: terms.txt
  ignore_case: true
  size: 2
  view: ''
context_layer:
  type: id-cnn
  size: 8
  dilations:
  - 1
  - 2
  - 4
  iterations: 2
  dropout: 0.1
decoder: null
decoder_options: {}
dropout: 0.1
view_agreement: 0.0
tasks:
  chain:
    decoder: crf
  stack:
    decoder: stack-lstm
    decoder_options:
      size: 4
unscored: []
pooling: first
model_scheme: BIO
window: 512
context: false
schedule: full
epochs: 10.0
batch_pieces: 64
learning_rate: 0.02
layer_decay: 0.3
head_learning_rate: 0.001
crf_learning_rate: 0.01
train_embeddings: false
frozen_layers: 0
lora_rank: null
class_weights: {}
span_bias: null
patience: null
precision: fp32
seed: 42
trainer:
  eval_strategy: 'no'
  logging_strategy: 'no'
