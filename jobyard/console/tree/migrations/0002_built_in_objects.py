from typing import Any

from django.db import migrations


def add_built_in_objects(apps: Any, schema_editor: Any) -> None:
    nodes, lineage = apps.get_model("tree", "Node").objects, apps.get_model("tree", "Lineage").objects
    above: list[Any] = []
    for kind, path in (("folder", "/"), ("folder", "/Queues"), ("queue", "/Queues/Default")):
        parent = above[-1] if above else None
        node = nodes.create(
            kind=kind, parent=parent, name=path.rpartition("/")[2], path=path, key=path.lower()
        )
        above.append(node)
        for source in above:
            lineage.create(node=node, source=source)


class Migration(migrations.Migration):
    dependencies = [("tree", "0001_initial")]
    operations = [migrations.RunPython(add_built_in_objects)]
