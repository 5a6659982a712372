"""Recurrent layers. Each reads a whole (time, batch, inputs) sequence from a given state."""
