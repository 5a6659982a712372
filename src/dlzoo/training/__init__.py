"""Trainers are lists of stages, and one loop runs them all."""
