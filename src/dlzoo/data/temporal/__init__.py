"""The arithmetic of time series: their pace, their calendar, their windows, and smoothing."""
