"""The part of the Run dialog that makes a trigger instead of a run."""

from typing import Any

from django import forms

from jobyard.console.accounts.actors import Actor
from jobyard.console.refusals import NotFound
from jobyard.console.runs.submitting import Submission
from jobyard.console.schedules.times import timetable_of
from jobyard.console.schedules.trigger_definition import as_written, secret_names
from jobyard.console.tree import paths
from jobyard.console.tree.models import Node
from jobyard.console.tree.saving import NEW, Draft, save_object
from jobyard.console.tree.searching import matching, visible_objects
from jobyard.steps.problems import Invalid

MOST_OPTIONS = 20


def usable_schedules(actor: Actor, words: str = "") -> list[tuple[str, str]]:
    """Each path, with its summary."""
    usable = visible_objects(actor).filter(kind="schedule").permitted(actor, "use")
    found = matching(usable, words).select_related("revision")[:MOST_OPTIONS]
    return [(node.path, timetable_of(node).summary) for node in found]


def schedule_fields() -> dict[str, forms.Field]:
    return {
        "schedule": forms.CharField(
            required=False,
            widget=forms.TextInput(
                {"list": "schedule-options", "autocomplete": "off", "placeholder": "Search"}
            ),
            help_text="This saves a trigger with these parameters, and starts nothing now.",
        ),
        "path": forms.CharField(
            label="Name of the trigger",
            required=False,
            help_text="A name or a path. By default it lies beside the job, and is named after both.",
        ),
    }


def save_trigger(actor: Actor, target: Node, submission: Submission, typed: dict[str, Any]) -> Node:
    """`typed` has the values of `schedule_fields`."""
    if others := submission.model_fields_set - {"target", "parameters", "priority"}:
        raise Invalid.at(min(others), "This applies to a single run. Leave it empty to use a schedule.")
    schedule = typed["schedule"]
    name = f"{target.name} on {schedule.rstrip('/').rpartition('/')[2]}"[: paths.LONGEST_NAME]
    secret = secret_names(target)
    data = {
        "target": target.path,
        "schedule": paths.normalise(schedule, target.folder_path),
        "priority": submission.priority,
        "parameters": {
            key: value if key.casefold() in secret else as_written(value)
            for key, value in submission.parameters.items()
        },
    }
    path = paths.normalise(typed["path"] or name, target.folder_path)
    try:
        return save_object(actor, Draft("trigger", path, data, NEW)).node
    except NotFound:
        raise Invalid.at("path", f"You may not create {path}.") from None
