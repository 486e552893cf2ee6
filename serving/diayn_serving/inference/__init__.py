"""Which skill explains a motion: for a whole recording, or as it happens."""
