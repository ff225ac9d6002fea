from django.urls import path

from jobyard.console.pages.sets import sketching

urlpatterns = [path("objects/<int:node_id>/sketch/", sketching.sketch, name="set_sketch")]
