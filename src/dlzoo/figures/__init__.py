"""Pictures. Each task says which of them it gets."""
