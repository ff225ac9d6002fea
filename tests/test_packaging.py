"""What users install must work away from the checkout, with its templates and browser libraries."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx2
import pytest

from tests.steps.shapes import shell
from tests.support.programs import require
from tests.support.server import Server

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A fresh repository of the working tree's files, without anything built."""
    require("npm")
    copy, git = tmp_path_factory.mktemp("repository"), require("git")
    for name in run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(
            git,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            *arguments,
            "--quiet" if arguments[0] != "add" else "--",
            cwd=copy,
        )
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_pages_and_runs_jobs(repository, tmp_path, source):
    if source == "wheel":
        run(
            sys.executable,
            "-m",
            "hatchling",
            "build",
            "--target",
            "wheel",
            "--directory",
            tmp_path,
            cwd=repository,
        )
    wanted = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+file://{repository}"
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    # The libraries come from this environment. Its own .pth files, and so the checkout, stay out of sight.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin/python"
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        wanted,
        cwd=tmp_path,
    )
    assert run(python, "-c", "import jobyard; print(jobyard.__file__)", cwd=tmp_path).startswith(
        str(packages)
    )

    server = Server(tmp_path / "home", command=environment / "bin/jobyard").start()
    try:
        server.admin.job("/Job", shell("s", "echo installed"))
        assert server.admin.log(server.admin.run("/Job")["id"]) == "installed\n"
        with httpx2.Client(base_url=server.url, trust_env=False) as browser:
            assets = re.findall(r'"(/static/[^"]+)"', browser.get("/", follow_redirects=True).text)
            assert any("tabler" in asset for asset in assets)
            for asset in (*assets, "/static/vendor/htmx.min.js"):
                assert browser.get(asset).status_code == 200, asset
    finally:
        server.stop()
