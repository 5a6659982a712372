# Later entries win, and the command line wins over all.
defaults:
  - _self_
  - model: dbn  # each model names its trainer
  - dataset: digits
  - optional recipe/any: ${model}_${trainer}  # tuned values for any data
  - optional recipe/data: ${dataset}_${trainer}  # tuned values for any model
  - optional recipe: ${model}_${dataset}_${trainer}  # tuned values for this pairing
  - experiment: null

seed: 0  # for the first weights, the shuffling and all other random draws
device: auto  # cpu, cuda or cuda:N; auto takes CUDA where there is one
precision: auto  # float32 or bfloat16; auto takes bfloat16 where the hardware has it and it pays
output_dir: null  # the run folder. null makes a new one under outputs/
data_dir: null  # where data sets are kept. null is $DLZOO_DATA, or else your cache folder
init_from: null  # take the first weights from a run folder, or an .npz or .safetensors file
figure_format: png  # pdf or svg writes each picture in that format too

# Distortions of the training images, each drawn anew from ± its value.
augment:
  shift: 0  # pixels
  rotate: 0  # degrees
  scale: 0  # share of the size
  squeeze: 0  # share by which one side grows as the other shrinks
  shear: 0  # horizontal pixels per row
  mirror: false  # left for right, half of the time
  elastic: 0  # Simard's α, in pixels; he used 34
  elastic_sigma: 4  # smoothness of the elastic field, in pixels
  interpolation: bilinear  # or nearest, which keeps strokes sharp
