"""Learning rules. Given a batch, each fills `.grad`; the optimizer comes after."""
