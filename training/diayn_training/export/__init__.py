"""From a trained policy to a bundle."""
