"""`make bench`, or `make bench ARGS=large_tree` for one of them."""

import sys

from tests.benchmarks import large_tree, long_runs, many_triggers, waiting_runs

BENCHMARKS = {
    "long_runs": long_runs,
    "large_tree": large_tree,
    "waiting_runs": waiting_runs,
    "many_triggers": many_triggers,
}

for name in sys.argv[1:] or BENCHMARKS:
    BENCHMARKS[name].main()
