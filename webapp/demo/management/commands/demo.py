import time
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from webapp.accounts.models import Role, User
from webapp.captures.models import Capture, Status
from webapp.demo import lessons, shifts, story
from webapp.demo.batches import Sender
from webapp.demo.filling import FILLED, filling
from webapp.demo.setup import set_up
from webapp.teaching.models import Run
from webapp.trail.models import record


class Command(BaseCommand):
    help = "Fills the demo depot. It needs running workers, and carries on where an earlier start stopped."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.DEMO:
            raise CommandError("This is a real depot. The demo has its own: wheeltapper up --demo")
        if not filling():
            return
        supervisor = User.objects.filter(role=Role.SUPERVISOR).earliest("pk")
        # It has no password, so nobody can sign in with it.
        inspector, _ = User.objects.get_or_create(username="simulated-inspector", defaults={"role": Role.INSPECTOR})
        set_up()
        sender = Sender(supervisor, timezone.now())
        lessons.teach_bogies(sender)
        passes = [(train, number) for number in reversed(range(len(story.PASS_DAYS))) for train in story.TRAINS]
        today = len(story.TRAINS)
        history = [sender.train_pass(*each) for each in passes[:today]]
        lessons.teach_the_rest(sender)
        history += [sender.track_run(line, number) for line in story.LINES for number in range(len(story.RUN_DAYS))]
        history += [sender.train_pass(*each) for each in passes[today:]]
        while Capture.objects.filter(batch__in=history, status=Status.WAITING).exists():
            if stopped := Run.objects.filter(scenario__in=lessons.untaught()).order_by("pk").last():
                raise CommandError(
                    f"Teaching {stopped} did not finish; the next start tries again. {stopped.job.error}"
                )
            time.sleep(1)
        shifts.play(history, sender, inspector)
        record(None, FILLED, supervisor)
