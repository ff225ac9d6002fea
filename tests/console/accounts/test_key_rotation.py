import re

import pytest
from cryptography.fernet import Fernet, InvalidToken
from django.apps import apps
from django.db.models import BinaryField

from jobyard.console import sealing
from jobyard.console.refusals import Conflict
from jobyard.console.runs import rekeying
from jobyard.console.tree.models import Node, StoredValue
from jobyard.console.tree.secrets import secrets_of
from tests.support.server import eventually
from tests.support.signing_in import Visitor, totp_code, turn_on_totp

SECRET = "kept-through-rotation"


def ciphertexts(home):
    """Every piece of Fernet text in any file, including those cut short by the end of a page."""
    return {text for file in home.iterdir() for text in re.findall(rb"gAAAAA[\w=-]{30,}", file.read_bytes())}


def shell(name, command):
    return {"name": name, "type": "shell", "with": {"command": command}}


def park_a_run_and_stop(server, directory):
    """The run is left in a loop over a secret, which it has yet to write to the file `out`."""
    inside = [
        shell("Gate", f"echo ready; until [ -e {directory}/open ]; do sleep 0.05; done"),
        {"name": "Park", "type": "wait", "with": {"duration": 1.5}},
        shell("Write", f"echo %{{item}} ${{key}} >> {directory}/out"),
    ]
    loop = {"name": "Loop", "type": "for_each_item", "with": {"items": ["%{Echo.stdout}"], "as": "item"}}
    for secret in ("replaced " * 2000, SECRET):
        steps = shell("Echo", "echo ${key}"), loop | {"steps": inside}
        server.admin.job("/Job", *steps, secrets={"key": secret})
    run = server.admin.submit("/Job")
    server.admin.until_logged(run, "ready")
    server.process.terminate()
    eventually(lambda: f"current step of run {run}." in server.output)
    (directory / "open").touch()
    server.process.wait()
    assert not (directory / "out").exists()
    return run


def answer_a_callback(server, service):
    server.admin.job(
        "/Call", {"name": "Call", "type": "http", "with": {"url": service.url, "callback": True}}
    )
    run = server.admin.submit("/Call")
    server.admin.until_state(run, "waiting")
    server.admin.ok(server.admin.post(service.requests[0].callback_url, json={"status": "success"}))
    server.admin.finish(run)


def test_everything_works_after_a_rotation_and_nothing_old_is_left(start_server, service, tmp_path):
    server = start_server()
    visitor = Visitor(server)
    visitor.sign_in("admin")
    totp_key, codes = turn_on_totp(visitor)
    old_key = (server.home / "secrets.key").read_bytes()
    assert "Jobyard is running" in server.cli("key", "rotate").stderr
    assert (server.home / "secrets.key").read_bytes() == old_key

    answer_a_callback(server, service)
    parked = park_a_run_and_stop(server, tmp_path)
    for model, column in rekeying.SEALED_COLUMNS.items():
        assert server.sql(f"SELECT 1 FROM {model._meta.db_table} WHERE substr({column}, 1, 1) = ?", b"s"), (
            model
        )
    old = ciphertexts(server.home)
    rotated = server.cli("key", "rotate")
    assert rotated.returncode == 0, rotated.stderr

    [new_key] = (server.home / "secrets.key").read_bytes().split()
    assert new_key != old_key.strip()
    assert (server.home / "secrets.key").stat().st_mode & 0o777 == 0o600
    assert not {text[:36] for text in old} & {text[:36] for text in ciphertexts(server.home)}
    with pytest.raises(InvalidToken):
        Fernet(old_key).decrypt(server.sql("SELECT data FROM tree_storedvalue")[0][0][1:])

    server.start()
    assert server.admin.finish(parked)["state"] == "succeeded"
    assert (tmp_path / "out").read_text() == f"{SECRET} {SECRET}\n"
    for code in (totp_code(totp_key), codes[0]):
        visitor = Visitor(server)
        visitor.sign_in("admin")
        visitor.post("/sign-in/code/", {"code": code})
        assert visitor.is_signed_in


@pytest.fixture
def folder(admin, monkeypatch):
    """Holds five secrets, which take three batches."""
    monkeypatch.setattr(rekeying, "BATCH", 2)
    monkeypatch.setattr(rekeying, "_wipe_free_space", lambda: None)  # VACUUM cannot run in a transaction
    secrets = {f"key{number}": SECRET for number in range(5)}
    return Node.objects.get(pk=admin.apply({"kind": "folder", "path": "/Folder", "secrets": secrets}))


def test_an_interrupted_rotation_loses_nothing_and_can_be_run_again(admin, folder, monkeypatch):
    reseal, allowance = sealing.reseal, iter(range(3))

    def interrupted(stored):
        if next(allowance, None) is None:
            raise KeyboardInterrupt
        return reseal(stored)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sealing, "reseal", interrupted)
        rekeying.rotate_key(admin.actor)
    assert list(secrets_of(folder).values()) == [SECRET] * 5
    assert rekeying.rotate_key(admin.actor) == 5
    assert len(sealing.keys()) == 1
    assert list(secrets_of(folder).values()) == [SECRET] * 5


def test_a_value_that_no_key_opens_stops_it_with_every_key_kept(admin, folder):
    before = sealing.keys()
    StoredValue.objects.filter(name="key3").update(data=b"s" + Fernet(Fernet.generate_key()).encrypt(b""))
    with pytest.raises(Conflict, match="tree_storedvalue"):
        rekeying.rotate_key(admin.actor)
    assert sealing.keys()[1:] == before


def test_no_column_that_could_be_sealed_is_forgotten():
    fields = [field for model in apps.get_models() for field in model._meta.fields]
    binary = {(field.model, field.name) for field in fields if isinstance(field, BinaryField)}
    others = {f"{model.__name__}.{name}" for model, name in binary - set(rekeying.SEALED_COLUMNS.items())}
    assert others == {"LogChunk.data", "StepAttempt.masked_result"}
