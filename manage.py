#!/usr/bin/env python
"""Django's commands, for working on Jobyard. Users have the `jobyard` command."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "jobyard.console.settings")
    execute_from_command_line(sys.argv)
