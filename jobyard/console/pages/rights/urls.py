from django.urls import path

from jobyard.console.pages.rights import effective, grants, history, placing, trail, unbacked

_OBJECT = "objects/<int:node_id>"

urlpatterns = [
    path(f"{_OBJECT}/rights/", grants.rights, name="object_rights"),
    path(f"{_OBJECT}/rights/grant/", grants.grant, name="object_grant"),
    path(f"{_OBJECT}/rights/inheritance/", grants.inheritance, name="object_inheritance"),
    path(f"{_OBJECT}/rights/access/", effective.of_object, name="object_access"),
    path(f"{_OBJECT}/rights/unbacked/", unbacked.near_object, name="object_unbacked"),
    path(f"{_OBJECT}/history/", history.revisions, name="object_history"),
    path(f"{_OBJECT}/history/<int:number>/", history.revision, name="object_revision"),
    path(f"{_OBJECT}/history/<int:number>/diff/", history.difference, name="object_diff"),
    path(f"{_OBJECT}/history/<int:number>/rollback/", history.rollback, name="object_rollback"),
    path(f"{_OBJECT}/used-by/", placing.used_by, name="object_used_by"),
    path(f"{_OBJECT}/audit/", trail.of_object, name="object_audit"),
    path(f"{_OBJECT}/move/", placing.move, name="object_move"),
    path(f"{_OBJECT}/copy/", placing.copy, name="object_copy"),
    path("audit/", trail.everything, name="audit"),
    path("disable/", unbacked.disable, name="disable_jobs"),
    path("users/<int:user_id>/access/", effective.of_user, name="user_access"),
]
