from django.urls import path
from django.views.generic import RedirectView

_home = RedirectView.as_view(url="/")

urlpatterns = [
    path("objects/<int:node_id>/rights/", _home, name="object_rights"),
    path("objects/<int:node_id>/history/", _home, name="object_history"),
    path("objects/<int:node_id>/used-by/", _home, name="object_used_by"),
    path("objects/<int:node_id>/audit/", _home, name="object_audit"),
    path("objects/<int:node_id>/move/", _home, name="object_move"),
    path("objects/<int:node_id>/copy/", _home, name="object_copy"),
    path("audit/", _home, name="audit"),
    path("users/<int:user_id>/access/", _home, name="user_access"),
]
