import numpy as np
import pytest
from django.utils import translation

from tests import depot


@pytest.fixture(autouse=True)
def _database(db):
    """Every test here uses the database."""


@pytest.fixture(autouse=True)
def _repeatable_draws(monkeypatch):
    """Audits are drawn by generators without a seed. Each gets its own, the same on every run."""
    seeds, generator = np.random.SeedSequence(0), np.random.default_rng
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed=None: generator(seeds.spawn(1)[0] if seed is None else seed)
    )


@pytest.fixture(autouse=True)
def _default_language():
    """A request's language would otherwise stay active in this thread for the next test."""
    yield
    translation.deactivate()


@pytest.fixture
def viewer():
    return depot.signed_in(depot.user("viewer"))


@pytest.fixture
def inspector():
    return depot.signed_in(depot.user("inspector"))


@pytest.fixture
def supervisor():
    return depot.signed_in(depot.user("supervisor"))
