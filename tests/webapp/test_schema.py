import pytest
from django.core.management import call_command
from django.db import IntegrityError, transaction

from tests import depot
from webapp.triage.models import Verdict
from webapp.triage.verdicts import pass_clean


def test_the_migrations_match_the_models(capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out


@pytest.mark.parametrize("tamper", [lambda rows: rows.update(note="edited"), lambda rows: rows.delete()])
def test_the_database_keeps_verdicts_as_they_were_given(tamper):
    pass_clean(depot.inspected(depot.batch(), depot.camera()), depot.user(), "browsing")
    with pytest.raises(IntegrityError, match="never changed"), transaction.atomic():
        tamper(Verdict.objects.all())
