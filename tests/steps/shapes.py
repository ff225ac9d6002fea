"""Short ways to write the steps that tests use most."""

from tests.steps.harness import step


def say(name, message=None, **options):
    return step(name, "log", options, message=name if message is None else message)


def fail(name, **options):
    return step(name, "fail", options, message=f"{name} broke")


def shell(name, command, **options):
    return step(name, "shell", options, command=command)


def pause(name, duration, **options):
    return step(name, "wait", options, duration=duration)


def keep(name, value_name, value, **options):
    return step(name, "set_value", options, name_=value_name, value=value)


def count(name, end, *steps, as_="i", **options):
    return step(name, "for_loop", {"steps": list(steps), **options}, end=end, as_=as_)


def each(name, items, *steps, as_="item", **options):
    return step(name, "for_each_item", {"steps": list(steps), **options}, items=items, as_=as_)


def if_(name, condition, *steps, otherwise=(), **options):
    return step(name, "if", {"steps": list(steps), "else": list(otherwise), **options}, condition=condition)


def group(name, *steps, always=(), **options):
    return step(name, "group", {"steps": list(steps), "always": list(always), **options})


def only_if(condition):
    """Step options: `say("x", **only_if("i == 2"))`."""
    return {"when": {"value": f"%{{{condition}}}", "matches": "true"}}
