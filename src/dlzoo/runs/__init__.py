"""The run folder: training into it, and opening it again."""
