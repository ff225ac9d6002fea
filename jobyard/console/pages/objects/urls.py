from django.urls import path

from jobyard.console.pages.objects import views

urlpatterns = [
    path("", views.home, name="home"),
    path("search/", views.search, name="search"),
    path("objects/<int:node_id>/", views.overview, name="object"),
    path("objects/<int:node_id>/branches/", views.branches, name="object_branches"),
    path("objects/<int:node_id>/yaml/", views.yaml, name="object_yaml"),
    path("objects/<int:node_id>/delete/", views.delete, name="object_delete"),
]
