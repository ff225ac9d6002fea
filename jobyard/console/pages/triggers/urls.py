from django.urls import path

from jobyard.console.pages.triggers import views

urlpatterns = [
    path("triggers/<int:node_id>/pause/", views.pause, {"paused": True}, name="trigger_pause"),
    path("triggers/<int:node_id>/resume/", views.pause, {"paused": False}, name="trigger_resume"),
    path("triggers/<int:node_id>/backfill/", views.backfill_days, name="trigger_backfill"),
    path("triggers/schedules/", views.schedule_options, name="trigger_schedules"),
]
