"""One of a command's outputs, on its way to the log and the result."""

import codecs

from jobyard.steps import limits
from jobyard.steps.context import Output
from jobyard.steps.values import CutOff

_LINE_CHARACTERS = 500
_TAIL_CHARACTERS = 2 * _LINE_CHARACTERS


class Stream:
    def __init__(self, name: str, log: Output) -> None:
        self._name = name
        self._log = log
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._kept: bytearray | None = bytearray()
        self._tail = "\n"  # so that the first line, like any other, follows a newline

    def feed(self, data: bytes) -> None:
        """Empty data marks the end."""
        text = self._decoder.decode(data, final=not data).replace("\0", "\ufffd")
        if not text:
            return
        self._tail = (self._tail + text[-_TAIL_CHARACTERS:])[-_TAIL_CHARACTERS:]
        if self._kept is not None:
            self._kept += text.encode()
            if len(self._kept) > limits.CAPTURED_OUTPUT_BYTES:
                self._kept = None
        self._log.write(text)

    def close(self, *, end_line: bool) -> None:
        self.feed(b"")
        if end_line and not self._tail.endswith("\n"):
            self._log.write("\n")
        self._log.close()

    def value(self) -> str | CutOff:
        if self._kept is None:
            return CutOff(
                f"The command's {self._name} was over {limits.CAPTURED_OUTPUT_BYTES // limits.MIB} MiB, "
                "so it was not kept. Redirect it to a file."
            )
        return self._kept.decode().rstrip("\n")

    def last_line(self) -> str:
        """Whole or not at all: masking would not know half of a secret."""
        _, newline, line = self._tail.rstrip("\r\n").rpartition("\n")
        return line if newline and len(line) <= _LINE_CHARACTERS else ""
