"""The OS user that a command runs as."""

import os
import pwd
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jobyard.steps.errors import StepError


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    home: Path
    switch: dict[str, Any] = field(default_factory=dict)  # for `Popen`; empty for the worker's own user

    def environment(self) -> dict[str, str]:
        """All that a command gets of the worker's environment."""
        zone = {"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}
        return zone | {
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": os.environ.get("LANG", "C.UTF-8"),
            "HOME": str(self.home),
            "USER": self.name,
            "LOGNAME": self.name,
        }

    def cannot_switch(self, error: OSError) -> StepError:
        return StepError(f"The worker cannot start a process as OS user '{self.name}': {error.strerror}.")


def find_account(run_as: str | None) -> Account:
    own_uid = os.geteuid()
    try:
        entry = pwd.getpwnam(run_as) if run_as else pwd.getpwuid(own_uid)
    except KeyError:
        if run_as:
            raise StepError(f"The queue runs as OS user '{run_as}', but this machine has none.") from None
        # Containers often run under a number that has no entry.
        return Account(str(own_uid), own_uid, Path(os.environ.get("HOME", "/")))
    switch = {}
    if entry.pw_uid != own_uid:
        if own_uid != 0:
            raise StepError(
                f"The queue runs as OS user '{run_as}', but only a worker started as root or as "
                f"'{run_as}' can do that."
            )
        groups = os.getgrouplist(entry.pw_name, entry.pw_gid)
        switch = {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": groups}
    return Account(entry.pw_name, entry.pw_uid, Path(entry.pw_dir), switch)
