"""Shorthand for tests of triggers."""

from datetime import UTC, datetime, timedelta

from jobyard.console.engine.clock import Clock
from tests.support.rights import node, results

EVERY_SECOND, EVERY_MINUTE, HOURLY = "* * * * * *", "* * * * *", "0 * * * *"


class Time:
    def __init__(self, written):
        self.now = datetime.fromisoformat(written).replace(tzinfo=UTC)
        self._clock = Clock(0, None, None)

    def restart(self, **outage):
        self.move(**outage)
        self._clock = Clock(0, None, None)
        return self.tick()

    def move(self, **length):
        self.now += timedelta(**length)

    def tick(self, **length):
        self.move(**length)
        return self._clock.tick()


def schedule(cron, path="/Times", **definition):
    return {"kind": "schedule", "path": path, "cron": cron, **definition}


def trigger(path="/Trigger", target="/Job", schedule="/Times", **definition):
    return {"kind": "trigger", "path": path, "target": target, "schedule": schedule, **definition}


def call(name, path="/Trigger"):
    return f"triggers/{node(path).pk}/{name}/"


def ticks(person, path="/Trigger"):
    """Oldest first."""
    return results(person, f"{call('ticks', path)}?limit=1000")[::-1]


def story(person, path="/Trigger"):
    return [(tick["at"][11:19], tick["outcome"], tick["count"]) for tick in ticks(person, path)]


def started(person, path="/Trigger"):
    return [at for at, outcome, _ in story(person, path) if outcome == "started"]


def runs(person, path="/Trigger"):
    """Oldest first."""
    return results(person, f"runs/?trigger={path}&limit=1000")[::-1]
