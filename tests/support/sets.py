"""Shorthand for job sets and Start Jobs."""

LOG = {"name": "Log", "type": "log", "with": {"message": "done"}}


def fails_while(condition):
    return LOG | {"name": "Check", "require": [f"%{{not ({condition})}}"]}


def member(name, target, **more):
    return {"name": name, "target": target, **more}


def job_set(path, *members, **definition):
    return {"kind": "job_set", "path": path, "steps": list(members), **definition}


def start_jobs(*targets, name="Start", **inputs):
    listed = {"jobs": [{"target": target} for target in targets]} if targets else {}
    return {"name": name, "type": "start_jobs", "with": listed | inputs}


def children(person, run_id):
    """Oldest first."""
    return person.ok(person.get(f"runs/?parent={run_id}"))["results"][::-1]


def states(person, run_id):
    return {step["name"]: step["state"] for step in person.steps(run_id)}


def refusal(person, *documents, status=400):
    reply = person.post("apply/", json=list(documents))
    assert reply.status_code == status, reply.text
    return reply.text


def restart(person, run_id, **options):
    return person.ok(person.post(f"runs/{run_id}/restart/", json=options))["id"]


def cancel(person, run_id):
    return person.ok(person.post(f"runs/{run_id}/cancel/"))
