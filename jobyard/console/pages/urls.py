from django.urls import include, path

urlpatterns = [
    path("", include(f"jobyard.console.pages.{subject}.urls"))
    for subject in (
        "objects",
        "runs",
        "admission",
        "sets",
        "triggers",
        "schedules",
        "editor",
        "accounts",
        "rights",
    )
]
