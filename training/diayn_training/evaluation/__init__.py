"""What skills do: rollouts, the measure, names and warnings."""
