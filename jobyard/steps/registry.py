"""Finds step and connection types: every module of the library, and the `jobyard.steps` entry points."""

import functools
import importlib
import pkgutil
from importlib.metadata import entry_points
from typing import TypeVar

from jobyard.steps import library
from jobyard.steps.contract import ConnectionType, StepType

Declaration = TypeVar("Declaration", StepType, ConnectionType)


@functools.cache
def step_types() -> dict[str, StepType]:
    return _declared(StepType)


@functools.cache
def connection_types() -> dict[str, ConnectionType]:
    return _declared(ConnectionType)


def _declared(kind: type[Declaration]) -> dict[str, Declaration]:
    names = [module.name for module in pkgutil.walk_packages(library.__path__, f"{library.__name__}.")]
    names += [point.module for point in entry_points(group="jobyard.steps")]
    found: dict[str, Declaration] = {}
    for name in names:
        for item in vars(importlib.import_module(name)).values():
            if isinstance(item, kind) and found.setdefault(item.key, item) is not item:
                raise ImportError(f"{name} declares '{item.key}', which exists already.")
    return found
