"""Objects, paths, rights, revisions, references, variables and secrets."""
