"""What is known about the places in a script where a value may go."""

import enum
from collections.abc import Container
from dataclasses import dataclass, field


class Quoting(enum.Enum):
    """Each value is how to expand a variable there as one word, with nothing in it interpreted."""

    BARE = '"${%s}"'
    DOUBLE = "${%s}"  # also here-documents and arithmetic
    SINGLE = "'\"${%s}\"'"
    DOLLAR_SINGLE = "'\"${%s}\"$'"
    COMMENT = "%s"


class Demand(enum.Enum):
    """What a value must be where quoting is not enough, because the shell reads it a second time."""

    INTEGER = enum.auto()
    INTEGER_LATER = enum.auto()  # assigned to a shell variable that arithmetic uses
    NAME = enum.auto()


@dataclass(frozen=True)
class QuotedDocument:
    """A here-document in which the shell expands nothing, such as <<'END'."""

    delimiter: str
    opening: range  # the delimiter as written, with its quotes
    body: range


@dataclass(slots=True)
class Place:
    start: int  # before the `${` if a backslash or a dollar sign there would spoil the reference
    quoting: Quoting
    lead: str = ""  # the text that this backslash or dollar sign stands for
    end: int | None = None  # past the closing brace; None if the shell would not expand it
    demand: Demand | None = None
    refusal: str = ""
    document: QuotedDocument | None = None


@dataclass
class Survey:
    """Places are known by the offset of their `${`. One that is missing here is in doubt."""

    shell: str
    wanted: Container[int]
    places: dict[int, Place] = field(default_factory=dict)
    doubt: str = "this part of the script"
    numbers: set[str] = field(default_factory=set)  # shell variables that arithmetic uses
    assignments: list[tuple[str, Place]] = field(default_factory=list)

    @property
    def may_be_dash(self) -> bool:
        return self.shell in ("sh", "dash")


class Doubt(Exception):
    """Shells disagree about what follows, or it is not valid. The message names the construct."""
