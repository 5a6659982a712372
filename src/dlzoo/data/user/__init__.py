"""The user's own data, as splits and a spec."""
