"""Settings for tests and checks that load Django in their own process. They never touch a real home."""

import atexit
import os
import shutil
import tempfile

os.environ["JOBYARD_HOME"] = tempfile.mkdtemp(prefix="jobyard-tests-")
atexit.register(shutil.rmtree, os.environ["JOBYARD_HOME"], ignore_errors=True)

from jobyard.console.settings import *  # noqa: E402, F403

TIME_ZONE = "UTC"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
