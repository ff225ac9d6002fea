"""Applies documents to the tree: all or nothing, and never deleting."""

from collections.abc import Sequence
from dataclasses import replace

from jobyard.console.accounts.actors import Actor
from jobyard.console.exchange.reading import Document
from jobyard.console.tree import paths
from jobyard.console.tree.saving import Draft, Saved, save_objects
from jobyard.steps.problems import Invalid, Problem


def apply_documents(actor: Actor, documents: Sequence[Document], *, dry_run: bool = False) -> list[Saved]:
    if not documents:
        raise Invalid.at((), "There is no document to apply.")
    drafts = [draft_of(document) for document in documents]
    try:
        return save_objects(actor, drafts, dry_run=dry_run)
    except Invalid as error:
        by_path = {draft.path: document for draft, document in zip(drafts, documents, strict=True)}
        raise Invalid(
            replace(problem, line=by_path[problem.object].line_of(problem.location))
            if problem.object in by_path
            else problem
            for problem in error.problems
        ) from None


def draft_of(document: Document) -> Draft:
    if not isinstance(document.data, dict):
        raise Invalid(
            [Problem((), "An object is a mapping with `kind` and `path`.", line=document.line_of(()))]
        )
    data = dict(document.data)
    for key in ("kind", "path"):
        if not isinstance(data.get(key), str) or not data[key].strip():
            raise Invalid([Problem((key,), "This is required, as text.", line=document.line_of((key,)))])
    kind, path = data.pop("kind"), data.pop("path")
    try:
        return Draft(kind, paths.normalise(path), data)
    except Invalid as error:
        raise Invalid([replace(error.problems[0], line=document.line_of(("path",)))]) from None
