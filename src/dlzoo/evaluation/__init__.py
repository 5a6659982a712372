"""Scores and baselines, always computed in float32."""
