import pytest
from django.test import Client

from tests import depot


def _signed_in(role):
    client = Client()
    client.user = depot.user(role)
    client.force_login(client.user, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture(autouse=True)
def _database(db):
    """Every test here uses the database."""


@pytest.fixture
def viewer():
    return _signed_in("viewer")


@pytest.fixture
def inspector():
    return _signed_in("inspector")


@pytest.fixture
def supervisor():
    return _signed_in("supervisor")
