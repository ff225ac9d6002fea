from django.urls import include, path

urlpatterns = [
    path("", include(f"jobyard.console.pages.{subject}.urls"))
    for subject in ("objects", "runs", "admission", "sets", "triggers", "editor", "accounts", "rights")
]
