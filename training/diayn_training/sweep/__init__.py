"""Many runs of `skills` on Ray Tune. Only `cluster.py` imports Ray."""
