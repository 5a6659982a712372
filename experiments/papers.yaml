# What reproduce.py runs, and the published figures to set beside each.
#   settings: the command's words; by default experiment=NAME
#   metric: by default the run's first
#   published: only figures measured on the same data, the original paper's first

dbn_mnist:
  settings: model=dbn dataset=mnist
  published: {Hinton & Salakhutdinov 2006: 0.012}
stacked_autoencoder_mnist:
  settings: model=stacked_autoencoder dataset=mnist
  published: {Vincent 2010: 0.0128}

autoencoder_mnist:
  settings: model=autoencoder dataset=mnist
  published: &autoencoder {Hinton & Salakhutdinov 2006: 3.00, Martens 2010: 2.28}
hinton2006_mnist:
  published: *autoencoder
autoencoder_mnist_best:
  published: *autoencoder
autoencoder_mnist_augmented:
  published: *autoencoder
autoencoder_mnist_quick:
  published: *autoencoder
autoencoder_mnist_no_pretraining: {}
autoencoder_curves:
  settings: model=autoencoder dataset=curves
autoencoder_faces:
  settings: model=autoencoder dataset=faces
autoencoder_newsgroups:
  settings: model=autoencoder dataset=newsgroups
  metric: test/precision_at_1

perceptron_mnist:
  settings: model=perceptron dataset=mnist
mlp_mnist:
  settings: model=mlp dataset=mnist
  published: {Simard 2003: 0.016}
mlp_elastic:
  published: {Simard 2003: 0.007}
lenet5_mnist:
  settings: model=lenet5 dataset=mnist
  published: {LeCun 1998: 0.0095}
lenet5_distortions:
  published: {LeCun 1998: 0.008}
cnn_mnist:
  settings: model=cnn dataset=mnist
cnn_mnist_best:
  published: {Simard 2003: 0.004}

mlp_fashion_mnist:
  settings: model=mlp dataset=fashion_mnist
lenet5_fashion_mnist:
  settings: model=lenet5 dataset=fashion_mnist
cnn_fashion_mnist:
  settings: model=cnn dataset=fashion_mnist
dbn_fashion_mnist:
  settings: model=dbn dataset=fashion_mnist
