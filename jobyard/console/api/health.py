from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse

from jobyard.console.database import execute


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    execute("SELECT 1 FROM runs_run LIMIT 1")
    return HttpResponse("ok\n", content_type="text/plain")
