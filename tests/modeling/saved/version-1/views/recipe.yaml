train: null
merge: []
dev: null
test: null
unlabelled: null
rules: null
output: runs/views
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
model: encoder
layers: null
teacher: null
embedders:
- type: transformer
  frozen: false
  mix: true
  predicate: true
  view: words
- type: column
  name: pos
  number: null
  size: 2
  view: rest
- type: predicate
  size: 2
  width: 1
  view: rest
context_layer:
  type: bigru
  size: 4
  layers: 2
  alternate: true
  dropout: 0.3
decoder: null
decoder_options: {}
dropout: 0.1
view_agreement: 0.1
tasks:
  chain:
    decoder: crf
  words:
    decoder: softmax
unscored: []
pooling: first
model_scheme: BIO
window: 34
context: false
schedule: full
epochs: 10.0
batch_pieces: 64
learning_rate: 0.001
layer_decay: 0.3
head_learning_rate: 0.01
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
