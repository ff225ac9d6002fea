"""Build hook: copies the pinned browser libraries into the package, so that a wheel is complete."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARIES = {
    "@tabler/core/dist/css/tabler.min.css": "tabler.min.css",
    "@tabler/icons/tabler-nodes-outline.json": "icons.json",
    "@tabler/icons/LICENSE": "tabler.LICENSE",
    "htmx.org/dist/htmx.min.js": "htmx.min.js",
    "sortablejs/Sortable.min.js": "sortable.min.js",
    "sortablejs/LICENSE": "sortable.LICENSE",
}


class BrowserLibraries(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if (root / "PKG-INFO").exists():  # a source archive carries them already
            return
        if not shutil.which("npm"):
            raise SystemExit("Building Jobyard needs npm (Node.js) to fetch its browser libraries.")
        subprocess.run(["npm", "ci", "--ignore-scripts", "--prefer-offline"], cwd=root, check=True)
        vendor = root / "jobyard/static/vendor"
        shutil.rmtree(vendor, ignore_errors=True)
        vendor.mkdir(parents=True)
        for source, name in LIBRARIES.items():
            shutil.copyfile(root / "node_modules" / source, vendor / name)
