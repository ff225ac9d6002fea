"""Reading the console's pages in the test's own process."""

import html
import re

from django.urls import reverse
from django.utils.html import strip_tags

HTMX = {"HX-Request": "true"}


def markup(person, name, *arguments, **query):
    reply = person.browser.get(reverse(name, args=arguments), query)
    assert reply.status_code == 200, reply.text
    return reply.text


def words(markup):
    """The text of some HTML, with single spaces."""
    return " ".join(html.unescape(strip_tags(markup.replace("><", "> <"))).split())


def links(markup):
    """Every address of the console that a page offers to GET."""
    return {
        html.unescape(url) for url in re.findall(r'(?:href|hx-get|data-url)="(/(?!static/)[^"]*)"', markup)
    }
