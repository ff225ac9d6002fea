"""What job sets mean."""
