from django.urls import path

from jobyard.console.pages.editor import views

urlpatterns = [
    path("objects/<int:node_id>/new/<slug:kind>/", views.new, name="object_new"),
    path("objects/<int:node_id>/edit/", views.edit, name="object_edit"),
    path("objects/<int:node_id>/export/", views.export, name="object_export"),
    path("apply/", views.apply, name="apply"),
]
