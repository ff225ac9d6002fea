from django.urls import path

from jobyard.console.pages.schedules import views

urlpatterns = [
    path("objects/<int:node_id>/times/", views.schedule_preview, name="schedule_preview"),
    path("editor/holidays/", views.calendar_preview, name="calendar_preview"),
    path("editor/events/", views.file_events, name="calendar_events"),
]
