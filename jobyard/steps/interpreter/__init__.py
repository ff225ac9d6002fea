"""Runs a program until it ends or parks, and picks it up again from its journal."""
