"""Every row of the matrix, with one part of its input spoilt at a time, is answered without a crash."""

from dataclasses import replace

from tests.rights.matrix import ROWS
from tests.rights.world import ASKERS, plant, text_of, undone

TEXTS = ["\0", "/", "9" * 30]
VALUES = [None, -1, [{}]]


def spoilt(row):
    for index in range(len(row.arguments)):
        for number in ("top", 10**30):  # a folder where something else belongs, and too large an id
            if not row.name.startswith("admin:"):
                yield replace(row, arguments=(*row.arguments[:index], number, *row.arguments[index + 1 :]))
    for key in row.query:
        yield from (replace(row, query=row.query | {key: text}) for text in TEXTS)
    for key in row.body or ():
        values = TEXTS + VALUES if row.name.startswith("api:") else TEXTS
        yield from (replace(row, body=row.body | {key: value}) for value in values)


def test_no_spoilt_request_crashes(admin):
    ids, asker = plant(admin), ASKERS["administrator"](admin)
    crashes = []
    for row in (bad for good in ROWS for bad in spoilt(good)):
        with undone():
            try:
                text_of(asker.send(row.method, row.url(ids), row.data(ids)))
            except Exception as error:  # the test client raises what a view did not catch
                crashes.append(f"{row} {row.body}: {error!r}")
    assert not crashes, "\n".join(crashes)
