"""Walks every route that the project has, so a new one is covered as soon as it is added."""

import inspect
import re
from dataclasses import dataclass

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tests import depot
from webapp.accounts.models import Role, Token
from webapp.accounts.tokens import issue_token

PUBLIC = {"accounts:sign_in", "operations:health", "operations:web_health"}
# A viewer changes only their own account and notices. A threshold preview is posted, but stores nothing.
VIEWERS_MAY_CHANGE = {
    *(f"accounts:{name}" for name in ("account", "language", "password", "revoke", "sign_out")),
    *(f"api:{name}" for name in ("token-list", "token-detail", "batch-acknowledge", "threshold-preview")),
    "signoff:acknowledge",
}
STRICTER_THAN_DECLARED = {("api:batch-correct-car", "delete"): Role.SUPERVISOR}
CAMERAS_MAY = {
    ("api:batch-list", "post"),
    ("api:batch-preview", "post"),
    ("api:batch-files", "post"),
    ("api:batch-complete", "post"),
    ("api:transfer", "get"),
    ("api:transfer", "put"),
}
EXAMPLES = {"key": "a-transfer"}
WRITES = ["post", "put", "patch", "delete"]


@dataclass
class Route:
    name: str
    url: str
    view: object

    @property
    def api(self):
        return hasattr(self.view, "cls")

    @property
    def methods(self):
        if not self.api:
            return ["get", "post"]
        offered = getattr(self.view, "actions", None) or dir(self.view.cls)
        return [method for method in ("get", *WRITES) if method in offered]

    @property
    def changes(self):
        return self.methods != ["get"] if self.api else "POST" in inspect.getsource(self.view)

    def declared(self, name, default):
        if not self.api:
            return getattr(self.view, name)
        return self.view.initkwargs.get(name, getattr(self.view.cls, name, default))

    def role_for(self, method):
        if stricter := STRICTER_THAN_DECLARED.get((self.name, method)):
            return stricter
        return (
            self.declared("read_role", Role.VIEWER) if method == "get" else self.declared("write_role", Role.SUPERVISOR)
        )


def walk(patterns, namespace=""):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from walk(entry.url_patterns, f"{namespace}{entry.namespace}:" if entry.namespace else namespace)
            continue
        values = {name: EXAMPLES.get(name, 9999) for name in entry.pattern.regex.groupindex}
        yield Route(namespace + entry.name, reverse(namespace + entry.name, kwargs=values), entry.callback)


@pytest.fixture(scope="module")
def routes():
    found = [route for route in walk(get_resolver().url_patterns) if route.name not in PUBLIC]
    assert len(found) > 50
    return found


def answers(client, routes):
    for route in routes:
        for method in route.methods:
            if route.name != "accounts:sign_out" or not hasattr(client, "user"):
                yield route, method, getattr(client, method)(route.url)


def test_a_stranger_gets_only_the_sign_in(routes):
    def turned_away(route, response):
        return response.status_code == 401 if route.api else response.get("Location", "").startswith("/sign-in/?next=")

    assert [(r.url, method) for r, method, response in answers(Client(), routes) if not turned_away(r, response)] == []


@pytest.mark.parametrize("role", Role.values)
def test_each_role_reaches_what_it_may_and_no_more(role, routes, request):
    client = request.getfixturevalue(role)
    client.raise_request_exception = False
    wrong = [
        (route.url, method, response.status_code)
        for route, method, response in answers(client, routes)
        if response.status_code >= 500
        or (
            response.status_code != 405
            and (response.status_code == 403) == client.user.has_role(route.role_for(method))
        )
    ]
    assert wrong == []


def test_a_viewer_may_change_nothing_of_the_depots(routes):
    open_to_viewers = {route.name for route in routes if route.changes and route.role_for("post") == Role.VIEWER}
    assert open_to_viewers <= VIEWERS_MAY_CHANGE


def test_a_cameras_token_reaches_only_the_upload_routes(routes):
    _, secret = issue_token(depot.user(Role.SUPERVISOR), "camera", Token.Scope.UPLOAD)
    camera = Client(headers={"Authorization": f"Bearer {secret}"})
    reached = {
        (r.name, method) for r, method, answer in answers(camera, routes) if answer.status_code not in (302, 403)
    }
    assert reached == CAMERAS_MAY


def test_no_change_is_accepted_without_a_csrf_token(routes, supervisor):
    supervisor.handler.enforce_csrf_checks = True
    accepted = [
        r.url for r, method, response in answers(supervisor, routes) if method != "get" and response.status_code != 403
    ]
    assert accepted == []


def test_every_answer_carries_the_strict_policy(routes, supervisor):
    for route in routes:
        response = supervisor.get(route.url)
        policy = response["Content-Security-Policy"]
        assert re.search(r"default-src '(self|none)'", policy) and "*" not in policy, route.url
        assert "unsafe" not in policy, route.url
        assert response["X-Content-Type-Options"] == "nosniff"
