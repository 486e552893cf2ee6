"""Learn skills in MuJoCo, and export them as bundles."""
