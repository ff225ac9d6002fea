"""Shorthand for tests of rights, history, moving and copying."""

import csv
import io

from django.contrib.auth.models import Group

from jobyard.console.tree.access import named, rights_on
from jobyard.console.tree.grants import ROLES

OWNER = sorted(ROLES["owner"])
AUTHOR = sorted(ROLES["author"])


def node(path):
    return named(path).get()


def at(path, call=""):
    return f"objects/{node(path).pk}/{call}"


def rights(person, path):
    return rights_on(person.actor, node(path))


def folder(path, **definition):
    return {"kind": "folder", "path": path, **definition}


def job(path, *steps, **definition):
    return {"kind": "job", "path": path, "steps": list(steps), **definition}


def connection(path, host="db.example.com", **settings):
    url = f"postgresql://loader@{host}/dw"
    return {"kind": "connection", "path": path, "type": "sql", "with": {"url": url, **settings}}


def query(reference):
    return {"name": "Query", "type": "sql", "with": {"connection": reference, "statement": "SELECT 1"}}


def say(message):
    return {"name": "Say", "type": "log", "with": {"message": message}}


def shell(command):
    return {"name": "Shell", "type": "shell", "with": {"command": command}}


def group(name, *people):
    made = Group.objects.create(name=name)
    made.user_set.set([person.user for person in people])
    return made


def refusal(reply, status):
    assert reply.status_code == status, reply.text
    return reply.json()["detail"]


def results(person, call):
    return person.ok(person.get(call))["results"]


def table(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
