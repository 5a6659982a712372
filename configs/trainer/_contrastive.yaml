# What a stage of contrastive divergence takes.
defaults: [_stage, _self_]

gibbs_steps: 1  # of the sampler, for each update
persistent: false  # true lets the chains carry on; under tempering they always do
scouts: 32  # chains that search far from the data for modes that the others have missed
jumps: false  # true offers each persistent Gibbs chain a move to near one of the batch's examples
sampler: gibbs  # or tempering, metropolis
temperatures: 10  # of tempering
proposal: symmetric  # of metropolis; asymmetric draws from the visible biases
block: 1  # variables that metropolis accepts or refuses together; null is all
centred: false  # or true; auto is true for all but word counts
base_rates: true  # start the visible biases at the data's means; the 2006 code starts them at 0
sparsity: null  # the hidden units' target mean
sparsity_cost: 0.5
momentum: auto  # 0.9; or 0 if the chains persist, since they and the weights would oscillate
initial_momentum_epochs: 1  # the first gradients are large
weight_decay: 0.0002  # Hinton & Salakhutdinov 2006
