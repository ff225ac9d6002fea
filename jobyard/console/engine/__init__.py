"""Claiming, advancing and recovering runs, and the processes that do so."""
