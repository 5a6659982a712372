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

lstm_jsb:
  settings: model=lstm dataset=jsb
  published: {Chung 2014: 8.67}
gru_jsb:
  settings: model=gru dataset=jsb
  published: {Chung 2014: 8.54}
lstm_jsb_large:
  published: {Bai 2018: 8.45}
gru_jsb_large:
  published: {Bai 2018: 8.43}
lstm_shakespeare:
  settings: model=lstm dataset=shakespeare
  published: {nanoGPT: 1.4697}
lstm_ptb:
  settings: model=lstm dataset=ptb
  metric: test/perplexity
  published: {Zaremba 2014: 114.5}
lstm_mnist:
  settings: model=lstm dataset=mnist
attention_digit_strings:
  settings: model=attention dataset=digit_strings

rnn_adding:
  settings: model=rnn dataset=adding
  metric: test/error
lstm_adding:
  settings: model=lstm dataset=adding
  metric: test/error
gru_adding:
  settings: model=gru dataset=adding
  metric: test/error
rnn_adding_500:
  settings: model=rnn dataset=adding dataset.length=500
  metric: test/error
lstm_adding_500:
  settings: model=lstm dataset=adding dataset.length=500 model.forget_bias=6
  metric: test/error
gru_adding_500:
  settings: model=gru dataset=adding dataset.length=500 model.forget_bias=6
  metric: test/error
rnn_reber:
  settings: model=rnn dataset=reber
  metric: test/error
lstm_reber:
  settings: model=lstm dataset=reber
  metric: test/error
gru_reber:
  settings: model=gru dataset=reber
  metric: test/error

rbm_binarized_mnist:
  settings: model=rbm dataset=binarized_mnist
  metric: test/log_likelihood
  published: &likelihood {Salakhutdinov & Murray 2008: -86.34, Grosse & Salakhutdinov 2015: -84.6}
rbm_mnist_best:
  metric: test/log_likelihood
  published: *likelihood
dbn_mnist_up_down:
  settings: model=dbn dataset=mnist trainer=up_down
  published: {Hinton et al. 2006: 0.0125}
dbn_mnist_unperturbed:
  published: {Hinton & Salakhutdinov 2006: 0.012}
dbn_mnist_best:
  published: {Hinton & Salakhutdinov 2006: 0.012}

dbm_binarized_mnist:
  settings: model=dbm dataset=binarized_mnist
  metric: test/log_likelihood_bound
  published: &dbm {Salakhutdinov & Hinton 2009: -84.62}
dbm_mnist_best:
  metric: test/log_likelihood_bound
  published: *dbm
dbm_mnist:
  settings: model=dbm dataset=mnist
  published: {Salakhutdinov & Hinton 2009: 0.0095}
conv_dbn_mnist:
  settings: model=conv_dbn dataset=mnist
