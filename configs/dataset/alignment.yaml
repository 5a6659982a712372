# Your own aligned proteins, RNA or DNA, in FASTA.
_target_: dlzoo.data.alignment
needs: [Potts units]
has: []
model_hidden: auto
path: null
encoding: utf-8
alphabet: auto  # or protein, rna, dna
identity: 0.8  # the share of equal sites from which sequences are kin; 1 only merges copies
missing: []  # further letters that stand for an unknown one, such as [B,Z]
val_size: 0.1  # of the sequences that are not in the test split
test_size: 0.2
test_path: null  # a separate file that is the test split
folds: null  # for cross-validation, how many
fold: 0  # which of them is the test split, from 0
seed: 0  # of the split
