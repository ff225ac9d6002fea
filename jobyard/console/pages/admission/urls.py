from django.urls import path

from jobyard.console.pages.admission import views
from jobyard.console.runs.admission.queues import ACTIONS

urlpatterns = [
    path("runs/<int:run_id>/hold/", views.hold, name="run_hold"),
    path("runs/<int:run_id>/release/", views.release, name="run_release"),
    path("objects/<int:node_id>/standing/", views.standing, name="object_standing"),
    *(
        path(f"objects/<int:node_id>/{action}-queue/", views.operate, {"action": action}, f"queue_{action}")
        for action in ACTIONS
    ),
]
