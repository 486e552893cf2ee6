"""The meta-controller: a policy that picks a frozen skill every k steps."""
