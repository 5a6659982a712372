# Two spirals that wind around each other.
_target_: spirals.two_spirals
points: 1000
turns: 1.5
