import os
import subprocess
import sys

import pytest
from django.test import Client

from tests import depot
from webapp.accounts.models import Role, Token
from webapp.accounts.passwords import reset_password
from webapp.accounts.tokens import issue_token, revoke_token


@pytest.fixture
def password(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow on purpose
    return reset_password(depot.user(Role.INSPECTOR).username)


def sign_in(password, name="inspector", **options):
    return Client().post("/sign-in/", {"username": name, "password": password}, **options)


def test_five_wrong_passwords_lock_that_account_until_it_is_reset(password):
    colleague = reset_password(depot.user(Role.VIEWER).username)
    assert [sign_in("wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    assert sign_in(password).status_code == 429
    assert sign_in(password, headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 429
    assert sign_in(password, name=" inspector ").status_code == 429
    assert sign_in(colleague, name="viewer").status_code == 302
    assert sign_in(reset_password("inspector")).status_code == 302


def test_signing_in_leads_to_no_other_site(password):
    assert sign_in(password, query_params={"next": "https://elsewhere.example/"})["Location"] == "/"


@pytest.mark.parametrize("name", ["a\0b", "x" * 5000, ""])
def test_an_impossible_name_is_only_a_failed_sign_in(name):
    assert sign_in("wrong", name=name).status_code == 200


def test_a_token_is_stored_hashed_and_ends_with_revocation_or_its_user():
    user = depot.user(Role.VIEWER)
    (token, secret), (_, other) = (issue_token(user, name, Token.Scope.FULL) for name in "ab")

    def status(secret):
        return Client().get("/api/v1/metrics/", headers={"Authorization": f"Bearer {secret}"}).status_code

    assert secret not in str(list(Token.objects.values()))
    assert (status(secret), status(token.sha256)) == (200, 401)
    revoke_token(token, user)
    assert (status(secret), status(other)) == (401, 200)
    user.is_active = False
    user.save()
    assert status(other) == 401


def test_a_request_for_another_host_is_refused(client):
    assert client.get("/sign-in/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_djangos_deployment_checks_are_clean_behind_tls():
    command = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level=WARNING"]
    environment = {**os.environ, "WHEELTAPPER_URL": "https://depot.example"}
    checked = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
