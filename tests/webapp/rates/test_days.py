from datetime import UTC, date, datetime

from django.utils import timezone

from tests import depot, reviewed
from webapp.captures.models import Batch
from webapp.rates.counting import catch_up
from webapp.rates.periods import Period
from webapp.rates.summaries import Scope


def at(day, hour):
    return datetime(2026, 3, day, hour, tzinfo=UTC)


def captures_by_day(first=1):
    catch_up()
    scope = Scope(depot.camera().scenario, Period(date(2026, 3, first), date(2026, 3, 4)))
    return [summary.captures for _step, summary in scope.trend()]


def test_a_day_that_was_summed_follows_its_batches_and_the_time_zone():
    camera = depot.camera()
    reviewed.inspected(camera, 0.2, taken_at=at(1, 20))
    moved, _ = reviewed.inspected(camera, 0.2, 0.2, taken_at=at(3, 20))
    with timezone.override(UTC):
        assert captures_by_day(first=3) == [2, 0]
        assert captures_by_day() == [1, 0, 2, 0]
        reviewed.inspected(camera, 0.2, taken_at=at(1, 0))
        assert captures_by_day() == [2, 0, 2, 0]
    with timezone.override("Asia/Shanghai"):
        assert captures_by_day() == [1, 1, 0, 2]
        Batch.objects.filter(pk=moved.batch_id).update(taken_at=at(2, 1))
        assert captures_by_day() == [1, 3, 0, 0]
    with timezone.override(UTC):
        assert captures_by_day() == [2, 2, 0, 0]
