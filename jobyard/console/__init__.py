"""The Django project. Its packages import only those below them; see docs/architecture.md."""
