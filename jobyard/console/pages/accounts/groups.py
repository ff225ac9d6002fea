"""The administrators' pages for groups."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from jobyard.console.accounts import groups, users
from jobyard.console.pages.accounts import forms
from jobyard.console.pages.accounts.asking import Question, ask, done
from jobyard.console.pages.accounts.listing import page_by_name
from jobyard.console.pages.actors import actor_of


@require_safe
def group_list(request: HttpRequest) -> HttpResponse:
    rows = page_by_name(request, groups.all_groups(actor_of(request)).annotate(size=Count("user")), "name")
    mapped = [group for group in rows if groups.is_mapped(group)]
    return render(request, "accounts/groups.html", {"rows": rows, "mapped": mapped})


@require_safe
def group_page(request: HttpRequest, group_id: int) -> HttpResponse:
    group = groups.get_group(actor_of(request), group_id)
    rows = page_by_name(request, group.user_set.all(), "username")
    context = {"group": group, "rows": rows, "is_mapped": groups.is_mapped(group)}
    return render(request, "accounts/group.html", context)


def add(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    actor.require_admin("add groups")

    def act(name: str) -> str:
        group = groups.add_group(actor, name)
        return done(request, f"Added {group}.", "group", group.pk)

    return ask(request, Question("Add a group", "Add group", form=forms.NameForm), act)


def rename(request: HttpRequest, group_id: int) -> HttpResponse:
    group = groups.get_group(actor_of(request), group_id)

    def act(name: str) -> str:
        groups.rename_group(actor_of(request), group, name)
        return done(request, f"{group} is the new name.", "group", group.pk)

    question = Question(f"Rename {group}", "Rename", form=forms.NameForm, initial={"name": group.name})
    return ask(request, question, act)


def delete(request: HttpRequest, group_id: int) -> HttpResponse:
    group = groups.get_group(actor_of(request), group_id)

    def act() -> str:
        groups.delete_group(actor_of(request), group)
        return done(request, f"Deleted {group}.", "groups")

    note = "Its members lose every right that is granted to it. Their accounts stay."
    return ask(request, Question(f"Delete {group}?", "Delete", note, dangerous=True), act)


def add_member(request: HttpRequest, group_id: int) -> HttpResponse:
    group = groups.get_group(actor_of(request), group_id)

    def act(user: str) -> str:
        member = users.find_user(user)
        groups.change_groups(actor_of(request), member, join=[group])
        return done(request, f"{member} is in {group}.", "group", group.pk)

    return ask(request, Question(f"Add a member to {group}", "Add member", form=forms.MemberForm), act)


@require_POST
def remove_member(request: HttpRequest, group_id: int, user_id: int) -> HttpResponse:
    actor = actor_of(request)
    group, member = groups.get_group(actor, group_id), users.get_user(actor, user_id)
    groups.change_groups(actor, member, leave=[group])
    return redirect(done(request, f"{member} has left {group}.", "group", group.pk))
