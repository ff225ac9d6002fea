from django.urls import path, re_path

from jobyard.console.api import base, exchange, grants, objects, oversight, placing, revisions, runs, unbacked

_REVISION = "objects/<int:node_id>/revisions/<int:number>"

app_name = "api"
urlpatterns = [
    path("runs/", runs.Runs.as_view(), name="runs"),
    path("runs/<int:run_id>/", runs.RunDetail.as_view(), name="run"),
    path("runs/<int:run_id>/steps/", runs.Steps.as_view(), name="steps"),
    path("runs/<int:run_id>/log/", runs.Log.as_view(), name="log"),
    path("runs/<int:run_id>/cancel/", runs.Cancel.as_view(), name="cancel"),
    path("runs/<int:run_id>/restart/", runs.RestartRun.as_view(), name="restart"),
    path("apply/", exchange.Apply.as_view(), name="apply"),
    path("export/", exchange.Export.as_view(), name="export"),
    path("objects/", objects.Objects.as_view(), name="objects"),
    path("objects/<int:node_id>/", objects.ObjectDetail.as_view(), name="object"),
    path("objects/<int:node_id>/conceal/", objects.Conceal.as_view(), name="conceal"),
    path("objects/<int:node_id>/move/", placing.Move.as_view(), name="move"),
    path("objects/<int:node_id>/copy/", placing.Copy.as_view(), name="copy"),
    path("objects/<int:node_id>/used-by/", placing.UsedBy.as_view(), name="used_by"),
    path("objects/<int:node_id>/access/", oversight.AccessToObject.as_view(), name="object_access"),
    path("objects/<int:node_id>/inheritance/", grants.Inheritance.as_view(), name="inheritance"),
    path("objects/<int:node_id>/unbacked/", unbacked.NearObject.as_view(), name="object_unbacked"),
    path("objects/<int:node_id>/disable/", unbacked.Disable.as_view(), name="disable"),
    path("objects/<int:node_id>/revisions/", revisions.Revisions.as_view(), name="revisions"),
    path(f"{_REVISION}/", revisions.RevisionDetail.as_view(), name="revision"),
    path(f"{_REVISION}/diff/", revisions.Difference.as_view(), name="diff"),
    path(f"{_REVISION}/rollback/", revisions.Rollback.as_view(), name="rollback"),
    path("users/<int:user_id>/access/", oversight.AccessOfUser.as_view(), name="user_access"),
    path("users/<int:user_id>/unbacked/", unbacked.ByUser.as_view(), name="user_unbacked"),
    path("audit/", oversight.Trail.as_view(), name="audit"),
    path("grants/", grants.Grants.as_view(), name="grants"),
    re_path("", base.Unknown.as_view(), name="unknown"),
]
