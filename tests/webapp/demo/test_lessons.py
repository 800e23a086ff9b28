from django.utils import timezone

from tests import depot
from webapp.demo import lessons
from webapp.demo.batches import Sender
from webapp.jobs.models import Job
from webapp.scenarios.standard import add_standard_scenarios


def test_the_next_start_teaches_again_only_what_failed(monkeypatch):
    monkeypatch.setattr(lessons, "BOGIE_PICTURES", 1)
    add_standard_scenarios()
    sender = Sender(depot.user(), timezone.now())
    lessons.teach_bogies(sender)
    Job.objects.filter(run__scenario__name="Bogie side").update(state=Job.State.FAILED)
    lessons.teach_bogies(sender)
    waiting = Job.objects.filter(state=Job.State.WAITING).order_by("pk")
    assert list(waiting.values_list("run__scenario__name", flat=True)) == ["Bogie bottom", "Bogie side"]
