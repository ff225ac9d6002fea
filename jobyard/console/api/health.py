from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from jobyard.console.database import execute


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    execute("SELECT 1 FROM runs_run LIMIT 1")
    return HttpResponse("ok\n", content_type="text/plain")
