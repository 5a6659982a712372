"""Fast versions of the mathematics in models/, rules/ and samplers/. Tests hold them equal."""
