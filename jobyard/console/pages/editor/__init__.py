"""The forms that create and change objects. docs/editor.md describes how they are put together."""
