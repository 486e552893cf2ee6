"""Model repositories: immutable versions, and a pointer to the current one."""
