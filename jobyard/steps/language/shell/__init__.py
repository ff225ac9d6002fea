"""Puts values into shell scripts as data, which takes knowing where in a script each one stands."""
