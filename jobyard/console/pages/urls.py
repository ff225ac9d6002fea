from django.urls import include, path

urlpatterns = [
    path("", include(f"jobyard.console.pages.{subject}.urls"))
    for subject in ("objects", "runs", "sets", "editor", "accounts", "rights")
]
