"""What a finished run writes for its user: predictions, codes, samples and ONNX."""
