from django.urls import path

from jobyard.console.pages.objects import views

urlpatterns = [
    path("runs/", views.home, name="runs"),
    path("runs/<int:run_id>/", views.home, name="run"),
    path("objects/<int:node_id>/runs/", views.overview, name="object_runs"),
]
