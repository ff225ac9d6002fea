from django.urls import path

from jobyard.console.pages.runs import actions, views

urlpatterns = [
    path("runs/", views.all_runs, name="runs"),
    path("runs/rows/", views.rows, name="run_rows"),
    path("runs/<int:run_id>/", views.run_page, name="run"),
    path("runs/<int:run_id>/step/", views.step, name="run_step"),
    path("runs/<int:run_id>/log/", views.log, name="run_log"),
    path("runs/<int:run_id>/cancel/", actions.cancel, name="run_cancel"),
    path("runs/<int:run_id>/restart/", actions.restart, name="run_restart"),
    path("objects/<int:node_id>/runs/", views.runs_of_object, name="object_runs"),
    path("objects/<int:node_id>/run/", actions.start, name="object_run"),
]
