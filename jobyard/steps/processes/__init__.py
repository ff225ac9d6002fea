"""Runs commands, and sees to it that nothing of an interrupted one is left."""

from jobyard.steps.processes.family import kill_leftovers
from jobyard.steps.processes.reaper import Reaper

__all__ = ["Reaper", "kill_leftovers"]
