from django.urls import path

from jobyard.console.pages.editor import bulk, documents, fragments, macros, views

urlpatterns = [
    path("objects/<int:node_id>/new/<slug:kind>/", views.new, name="object_new"),
    path("objects/<int:node_id>/edit/", views.edit, name="object_edit"),
    path("objects/<int:node_id>/export/", documents.export, name="object_export"),
    path("objects/<int:node_id>/macros/", macros.reference, name="editor_reference"),
    path("objects/<int:node_id>/conceal/", macros.conceal_value, name="editor_conceal"),
    path("apply/", documents.apply, name="apply"),
    path("editor/card/", fragments.new_card, name="editor_card"),
    path("editor/bodies/", fragments.card_bodies, name="editor_bodies"),
    path("editor/summaries/", fragments.card_summaries, name="editor_summaries"),
    path("editor/bulk/", bulk.switch, name="editor_bulk"),
    path("editor/suggestions/", fragments.suggestions, name="editor_suggestions"),
]
