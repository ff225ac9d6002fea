import os
import shutil

import pytest


def require(name, *extra_directories):
    """The path of an outside program. Without it a test is skipped, but under CI it fails."""
    path = shutil.which(name, path=os.pathsep.join([*map(str, extra_directories), os.environ["PATH"]]))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path
