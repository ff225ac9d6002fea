"""Runs, their journal and log, and what people do to them."""
