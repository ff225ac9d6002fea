"""The job language: step types, macros and the interpreter. Nothing here imports Django."""
