from django.urls import include, path

from jobyard.console.api.health import health

urlpatterns = [
    path("healthz", health, name="health"),
    path("api/v1/", include("jobyard.console.api.urls")),
    path("", include("jobyard.console.pages.urls")),
]

handler400 = "jobyard.console.pages.errors.bad_request"
handler403 = "jobyard.console.pages.errors.forbidden"
handler404 = "jobyard.console.pages.errors.not_found"
handler500 = "jobyard.console.pages.errors.server_error"
