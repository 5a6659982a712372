"""The machine: devices, precision, random streams, graph replay and safe writes."""
