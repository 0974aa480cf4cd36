train: null
merge: []
dev: null
test: null
unlabelled: null
rules: null
output: runs/composed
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
  size: 4
  file: null
  limit: 100000
  view: ''
- type: shape
  size: 2
  prefixes:
  - 3
  suffixes:
  - 2
  - 3
  view: ''
- type: char-cnn
  size: 4
  character_size: 2
  view: ''
- type: char-bilstm
  size: 2
  character_size: 2
  view: ''
- type: gazetteer
  file: places.txt
  ignore_case: true
  size: 2
  view: ''
context_layer:
  type: bilstm
  size: 6
  layers: 1
  alternate: false
  dropout: 0.3
decoder: null
decoder_options: {}
dropout: 0.1
view_agreement: 0.0
tasks:
  segments:
    decoder: semi-crf
  spans:
    decoder: span
unscored: []
pooling: first
model_scheme: BIO
window: 512
context: false
schedule: full
epochs: 25.0
batch_pieces: 64
learning_rate: 0.01
layer_decay: 0.3
head_learning_rate: 0.001
crf_learning_rate: 0.01
train_embeddings: false
frozen_layers: 0
lora_rank: null
class_weights: {}
patience: null
precision: fp32
seed: 42
trainer:
  eval_strategy: 'no'
  logging_strategy: 'no'
