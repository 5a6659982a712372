"""The machine: devices, precision, random bits, matrix products and safe writes."""
