"""Macros and expressions: how values get into the fields of a step."""
