"""What a person sees of a run: the console, TensorBoard and picture files."""
