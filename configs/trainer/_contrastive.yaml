# What a stage of contrastive divergence takes.
defaults: [_stage, _self_]

gibbs_steps: 1  # steps that the chains take for each update
persistent: false  # true lets the chains go on from one update to the next. Tempering always does
scouts: 32  # chains that search far from the data for modes that the others have missed
jumps: false  # true offers each persistent Gibbs chain a move to near one of the batch's examples
sampler: gibbs  # how the chains move
temperatures: 10  # how many temperatures tempering has
proposal: symmetric  # for metropolis. asymmetric draws new values from the visible biases
block: 1  # how many variables metropolis accepts or refuses together. null is all
centred: false  # whether to use the centred gradient. auto uses it for all data but word counts
base_rates: true  # start the visible biases at the data's means; the 2006 code starts them at 0
sparsity: null  # the wanted mean of each hidden unit
sparsity_cost: 0.5  # how strongly the units are pulled to that mean
momentum: auto  # auto is 0.9. It is 0 if the chains persist, since the weights would oscillate
initial_momentum_epochs: 1  # the first gradients are large, so momentum starts low
weight_decay: 0.0002  # as in Hinton & Salakhutdinov 2006
