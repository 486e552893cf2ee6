"""SAC, TRPO and VIME, for comparison. They need the `benchmarks` dependency group."""
