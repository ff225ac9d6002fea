"""Help with macros: the reference, and concealing a value. For a new object, `node_id` is its folder."""

import itertools
from operator import attrgetter

from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_POST

from jobyard.console.jobs.concealing import conceal
from jobyard.console.jobs.definition import BUILT_INS
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.editor.posted import Posted
from jobyard.console.refusals import Refusal
from jobyard.console.tree import access
from jobyard.console.tree.models import Node, StoredValue
from jobyard.console.tree.variables import Declarations
from jobyard.steps.language.functions import FUNCTIONS
from jobyard.steps.problems import Invalid


@require_GET
def reference(request: HttpRequest, node_id: int) -> JsonResponse:
    actor = actor_of(request)
    node = access.get_object(actor, node_id)
    in_reach = Declarations().visible_from(node).values()
    owners = {variable.owner.pk for variable in in_reach if variable.owner}
    readable = set(Node.objects.filter(pk__in=owners).permitted(actor, "read"))
    functions = sorted(FUNCTIONS.values(), key=attrgetter("category", "name"))
    context = {
        "variables": [
            variable
            for variable in sorted(in_reach, key=lambda variable: variable.name.casefold())
            if variable.owner in readable
            and not (variable.stored and variable.stored.role == StoredValue.Role.CONCEALED)
        ],
        "parameters": node.definition.get("parameters", ()) if access.may(actor, "read", node) else (),
        "built_ins": BUILT_INS.items(),
        "functions": [
            (key, list(items)) for key, items in itertools.groupby(functions, attrgetter("category"))
        ],
    }
    return JsonResponse({"html": render_to_string("editor/reference.html", context)})


@require_POST
def conceal_value(request: HttpRequest, node_id: int) -> JsonResponse:
    actor = actor_of(request)
    try:
        macro = conceal(actor, access.get_object(actor, node_id), Posted(request.POST).text("value"))
    except Invalid as error:
        return JsonResponse({"error": error.problems[0].message}, status=400)
    except Refusal as error:
        return JsonResponse({"error": str(error)}, status=error.status)
    return JsonResponse({"macro": macro})
