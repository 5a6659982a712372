# 1.1 million characters of Shakespeare's plays (download).
_target_: dlzoo.data.shakespeare
has: [sequences, targets]
needs: [memory]
window: 64  # steps through which gradients flow
context: 256  # scored in pieces of this length from a zero state, as nanoGPT is; null carries it on
val_size: 0.03  # of the first nine tenths
mirrors:
  - https://raw.githubusercontent.com/karpathy/char-rnn/6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/input.txt
