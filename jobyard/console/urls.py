from django.urls import include, path

from jobyard.console.api.health import health

urlpatterns = [
    path("healthz", health, name="health"),
    path("api/v1/", include("jobyard.console.api.urls")),
    path("", include("jobyard.console.pages.urls")),
]
