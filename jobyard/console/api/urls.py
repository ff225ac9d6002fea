from django.urls import path, re_path

from jobyard.console.api import base, exchange, grants, objects, runs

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
    path("grants/", grants.Grants.as_view(), name="grants"),
    re_path("", base.Unknown.as_view(), name="unknown"),
]
