"""Stated limits of the job language; docs/limits.md lists them for users."""

MIB = 1024 * 1024

STEPS = 5_000
NESTING = 32
RETRIES = 99
FIELD_CHARACTERS = MIB
EXPRESSION_CHARACTERS = 4_000
VALUE_BYTES = 16 * MIB  # one value, or one step's whole result
PARAMETER_BYTES = MIB  # all of a run's parameters, and likewise its outputs
VALUE_NESTING = 64
CAPTURED_OUTPUT_BYTES = 4 * MIB  # each of a command's stdout and stderr
REPLY_BYTES = 4 * MIB  # of a web service, once decompressed, and likewise a callback
URL_CHARACTERS = 65_536
LOOP_ITEMS = 100_000_000
DURATION_SECONDS = 366 * 24 * 3600
