"""`make bench`, or `make bench ARGS=large_tree` for one of them."""

import os
import sys
from importlib import import_module

import django

BENCHMARKS = ["long_runs", "large_tree", "waiting_runs", "many_triggers"]

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
for name in sys.argv[1:] or BENCHMARKS:
    import_module(f"tests.benchmarks.{name}").main()
