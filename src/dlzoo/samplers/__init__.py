"""Markov chains over a model's states: `init` places them, and `step` moves them."""
