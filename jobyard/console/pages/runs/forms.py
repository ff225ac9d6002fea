"""The forms that start and restart a run."""

import json
import secrets
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from pydantic_core import from_json

from jobyard.console.jobs.definition import job_at
from jobyard.console.jobs.parameters import Parameter
from jobyard.console.jobs.patience import MOST_RETRIES
from jobyard.console.pages.triggers.scheduling import schedule_fields
from jobyard.console.runs.models import Run
from jobyard.console.runs.submitting import Submission
from jobyard.console.tree.models import Node
from jobyard.steps.language.macros import compile_value
from jobyard.steps.language.scope import Scope
from jobyard.steps.problems import validate
from jobyard.steps.values import to_json, to_text

FURTHEST_START = timedelta(days=3660)
_OVERRIDES = ("expires_after", "retries", "retry_delay")


class ParameterField(forms.CharField):
    """Gives None if left to its default. The job's own rules check the value when the run is submitted."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameter = parameter
        default = None if parameter.default is None else compile_value(parameter.default, typed=True)
        initial, hint = None, ""
        if default and default.constant:
            value = parameter.convert(default.render(Scope({})))
            is_json = parameter.type == "json"
            initial = json.dumps(to_json(value), ensure_ascii=False) if is_json else to_text(value)
        elif default:
            hint = f"Leave it empty for {to_text(parameter.default)}."
        super().__init__(
            label=parameter.name,
            help_text=f"{parameter.description} {hint}".strip(),
            initial=initial,
            required=default is None,
            strip=False,
            widget=_widget(parameter, initial),
        )

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        if not text:  # emptying a text field that came filled in is a way to give empty text
            return "" if value == "" and self.parameter.type == "text" and self.initial else None
        try:
            return from_json(text, allow_inf_nan=False) if self.parameter.type == "json" else text
        except ValueError as error:
            raise forms.ValidationError(f"This is not JSON: {error}.") from None


def _widget(parameter: Parameter, initial: str | None) -> forms.Widget:
    match parameter.type:
        case "number":
            return forms.NumberInput({"step": "any"})
        case "date":
            return forms.TextInput({"type": "date"})
        case "secret":
            return forms.PasswordInput({"autocomplete": "new-password"})
        case "boolean" | "choice":
            choices = [(choice, choice) for choice in parameter.choices or ("true", "false")]
            return forms.Select(choices=choices if initial is not None else [("", ""), *choices])
    is_long = parameter.type == "json" or "\n" in (initial or "")
    return forms.Textarea({"rows": 3, "spellcheck": "false"}) if is_long else forms.TextInput()


class StartForm(forms.Form):
    key = forms.CharField(widget=forms.HiddenInput, max_length=200, initial=lambda: secrets.token_hex(16))
    at = forms.DateTimeField(
        label="Start time", required=False, widget=forms.TextInput({"type": "datetime-local"})
    )
    priority = forms.IntegerField(
        required=False, min_value=-100, max_value=100, help_text="From -100 to 100. Higher goes first."
    )
    business_date = forms.DateField(
        required=False,
        widget=forms.TextInput({"type": "date"}),
        help_text="The day that the run is for. By default, the day on which it is due.",
    )
    expires_after = forms.CharField(
        required=False,
        empty_value=None,
        help_text="It expires unless it starts this soon after it is due, such as 30m. 0 is never.",
    )
    retries = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=MOST_RETRIES,
        help_text="How many times it is restarted from its failure.",
    )
    retry_delay = forms.CharField(
        required=False, empty_value=None, help_text="A pause before each retry, such as 30s."
    )

    def __init__(self, job: Node, data: Any) -> None:
        super().__init__(data, auto_id="start-%s", label_suffix="")
        assert job.revision_id
        self._job = job
        self.fields.update(schedule_fields())
        # Named as the problems of a submission are, so that each lands beside its field.
        self._parameters = {
            f"parameters.{parameter.name}": parameter
            for parameter in job_at(job.revision_id).definition.parameters
        }
        self.fields.update({name: ParameterField(parameter) for name, parameter in self._parameters.items()})
        self.fields[
            "at"
        ].help_text = f"In {timezone.get_current_timezone_name()}. Leave it empty to start now."
        for name in _OVERRIDES:
            self.fields[name].widget.attrs["placeholder"] = "As the job says"

    def parameter_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._parameters]

    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("at", "priority", "business_date", *_OVERRIDES)]

    def shows_options(self) -> bool:
        return not self._parameters or any(field.value() for field in self.option_fields())

    def clean_at(self) -> datetime | None:
        at: datetime | None = self.cleaned_data["at"]
        now = timezone.now()
        if at and at < now - timedelta(minutes=1):
            raise forms.ValidationError("This time has passed. Leave it empty to start now.")
        if at and at > now + FURTHEST_START:
            raise forms.ValidationError("This is more than ten years away.")
        return at

    def submission(self) -> Submission:
        given = {name: value for name, value in self.cleaned_data.items() if value is not None}
        options = {field.name: given[field.name] for field in self.option_fields() if field.name in given}
        parameters = {item.name: given[name] for name, item in self._parameters.items() if name in given}
        return validate(Submission, {"target": self._job.pk, "parameters": parameters, **options})


class RestartForm(forms.Form):
    """Leaves out each choice that the run does not have."""

    failed_step = forms.ChoiceField(
        choices=[("retry", "Run it again"), ("skip", "Skip it"), ("succeed", "Mark it as succeeded")],
        initial="retry",
        widget=forms.RadioSelect,
    )
    revision = forms.ChoiceField(initial="original", widget=forms.RadioSelect)
    reason = forms.CharField(
        required=False,
        max_length=2_000,
        widget=forms.Textarea({"rows": 2}),
        help_text="Needed to skip the step or mark it as succeeded. It goes into the audit trail.",
    )

    def __init__(self, run: Run, data: Any) -> None:
        super().__init__(data, auto_id="restart-%s", label_suffix="")
        assert run.node.revision
        revision = self.fields["revision"]
        assert isinstance(revision, forms.ChoiceField)
        revision.choices = [
            ("original", f"Original: revision {run.revision.number}, with the variables as they were"),
            ("latest", f"Latest: revision {run.node.revision.number}, with the variables as they are now"),
        ]
        if run.failed_step:
            self.fields["failed_step"].label = f"Step “{run.failed_step}”"
        else:
            del self.fields["failed_step"]
            self.fields["reason"].help_text = "It goes into the audit trail."
