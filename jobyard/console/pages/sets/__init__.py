"""Job sets, and families of runs."""
