from django.urls import path

from jobyard.console.pages.objects import views

urlpatterns = [
    path("", views.home, name="home"),
    path("search/", views.home, name="search"),
    path("objects/<int:node_id>/", views.overview, name="object"),
]
