"""Simulated robots. Nothing here needs torch."""
