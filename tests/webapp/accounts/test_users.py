from django.contrib.auth import authenticate
from django.test import Client, RequestFactory

from webapp.accounts.models import Token
from webapp.trail.models import Entry


def test_a_new_user_gets_a_generated_password_that_is_never_stored(supervisor):
    answer = supervisor.post("/users/new/", {"username": "night-shift", "role": "inspector", "is_active": "on"})
    password = answer.context["secret"]
    assert authenticate(RequestFactory().get("/"), username="night-shift", password=password).inspects
    assert password not in str(list(Entry.objects.values()))
    assert "night-shift" in supervisor.get("/trail/").text


def test_the_last_supervisor_cannot_step_down(supervisor):
    answer = supervisor.patch(f"/api/v1/users/{supervisor.user.pk}/", {"role": "viewer"}, "application/json")
    supervisor.user.refresh_from_db()
    assert (answer.status_code, supervisor.user.role) == (409, "supervisor")


def test_a_token_works_within_its_scope_until_it_is_revoked(inspector, viewer):
    def status(token):
        return Client().get("/api/v1/scenarios/", headers={"Authorization": f"Bearer {token['secret']}"}).status_code

    full = inspector.post("/api/v1/tokens/", {"name": "script", "scope": "full"}).json()
    camera = inspector.post("/api/v1/tokens/", {"name": "gantry"}).json()
    assert (status(full), status(camera)) == (200, 403)
    assert full["secret"] not in str(list(Token.objects.values())) + inspector.get("/api/v1/tokens/").text

    assert viewer.delete(f"/api/v1/tokens/{full['id']}/").status_code == 404
    inspector.delete(f"/api/v1/tokens/{full['id']}/")
    assert status(full) == 401
