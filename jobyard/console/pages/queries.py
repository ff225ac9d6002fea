from typing import Annotated

from django.http import HttpRequest
from pydantic import Field

from jobyard.steps.problems import Model, validate

Number = Annotated[int, Field(ge=0, lt=2**63)]


def parse_query(request: HttpRequest, model: type[Model]) -> Model:
    """A field that was left empty in a form counts as not given."""
    return validate(model, {name: value for name, value in request.GET.items() if value})
