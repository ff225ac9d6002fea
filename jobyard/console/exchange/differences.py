"""What changed between two revisions, as lines of their YAML."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from jobyard.console.accounts.actors import Actor
from jobyard.console.exchange.exporting import document_of, to_yaml
from jobyard.console.tree.models import Revision
from jobyard.console.tree.revisions import get_revision

CONTEXT = 3
# Matching can take time that grows with the square of the lines, so more than this are shown as one block.
MOST_MATCHED = 5_000


@dataclass(frozen=True)
class Line:
    sign: Literal[" ", "-", "+"]
    text: str
    old: int | None
    new: int | None


def yaml_of(actor: Actor, revision: Revision) -> str:
    return to_yaml([document_of(actor, revision.node, revision.definition)])


def compare_revisions(actor: Actor, node_id: int, before: int, after: int) -> list[list[Line]]:
    """The changed passages. Revision 0 is the nothing that came before the first."""
    new = _lines(actor, node_id, after)
    return list(_passages(_lines(actor, node_id, before) if before else [], new))


def unified(passages: list[list[Line]]) -> str:
    """In the form of `diff -u`, without its two file names."""
    text = []
    for lines in passages:
        old, new = [line.old for line in lines if line.old], [line.new for line in lines if line.new]
        text.append(f"@@ -{old[0] if old else 0},{len(old)} +{new[0] if new else 0},{len(new)} @@\n")
        text += (f"{line.sign}{line.text}\n" for line in lines)
    return "".join(text)


def _lines(actor: Actor, node_id: int, number: int) -> list[str]:
    return yaml_of(actor, get_revision(actor, node_id, number)).removesuffix("\n").split("\n")


def _passages(old: list[str], new: list[str]) -> Iterator[list[Line]]:
    start = max(0, _alike(old, new) - CONTEXT)
    tail = max(0, _alike(old[start:][::-1], new[start:][::-1]) - 2 * CONTEXT)
    old, new = old[start : len(old) - tail], new[start : len(new) - tail]
    groups = (
        difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT)
        if max(len(old), len(new)) <= MOST_MATCHED
        else [[("replace", 0, len(old), 0, len(new))]]
    )
    first = start + 1
    for group in groups:
        lines = []
        for tag, old_from, old_to, new_from, new_to in group:
            gone, come = range(old_from, old_to), range(new_from, new_to)
            if tag == "equal":
                lines += [Line(" ", old[i], first + i, first + j) for i, j in zip(gone, come, strict=True)]
            else:
                lines += [Line("-", old[i], first + i, None) for i in gone]
                lines += [Line("+", new[j], None, first + j) for j in come]
        yield lines


def _alike(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
