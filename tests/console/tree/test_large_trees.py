import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from guardian.shortcuts import assign_perm

from jobyard.console.pages.objects.tree import contents
from jobyard.console.tree import granted, lineage
from jobyard.console.tree.models import Node
from tests.support.local import Person


def grow(admin, top, size, chance):
    folders = [top]
    for number in range(size):
        folders.append(f"{chance.choice(folders)}/{number}")
    admin.apply(*({"kind": "job", "path": f"{folder}/job"} for folder in folders))
    return list(Node.objects.filter(path__startswith=top))


@pytest.mark.parametrize("seed", range(4))
def test_every_way_of_asking_gives_the_same_objects(admin, monkeypatch, seed):
    chance, ann = random.Random(seed), Person("ann")
    nodes = grow(admin, "/a", 12, chance) + grow(admin, "/b", 12, chance)
    for cut in chance.sample(nodes, 4):
        lineage.detach(cut)
    for node in chance.sample(nodes, 10):
        assign_perm(chance.choice(["read", "run"]), ann.user, node)
    for few in (0, 1000):
        monkeypatch.setattr(granted, "FEW", few)
        for right in ("view", "run"):
            assert set(Node.objects.permitted(ann.actor, right, wide=True)) == set(
                Node.objects.permitted(ann.actor, right)
            )
    tops = list(contents(ann.actor, None))
    assert len(tops) > 2
    for count in (1, 2, 100):
        assert list(contents(ann.actor, None, count)) == tops[:count]


def test_the_number_of_queries_does_not_grow_with_objects_or_grants(admin):
    chance, ann = random.Random(1), Person("ann")
    admin.job("/first/job")
    admin.grant("/first", "ann", "read")
    admin.run("/first/job")
    folder = Node.objects.get(path="/first").pk

    def queries():
        pages = ["/", f"/objects/{folder}/", f"/objects/{folder}/branches/", "/search/?q=job", "/runs/"]
        with CaptureQueriesContext(connection) as captured:
            assert {ann.browser.get(page).status_code for page in pages} == {200}
            assert {ann.get(call).status_code for call in ("objects/", "objects/?q=job", "runs/")} == {200}
        return len(captured)

    queries()
    few = queries()
    for node in grow(admin, "/first/more", 20, chance) + chance.sample(grow(admin, "/other", 40, chance), 30):
        assign_perm("run", ann.user, node)
    assert queries() == few
