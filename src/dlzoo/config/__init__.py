"""Settings: composed by Hydra, checked against a schema, all without importing torch."""
