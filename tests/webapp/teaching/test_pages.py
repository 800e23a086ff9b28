import pytest

from tests import depot
from webapp.teaching.forms import TeachForm
from webapp.teaching.runs import cancel, start_teaching


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("", {}),
        (" size=192  attention=cbam", {"size": "192", "attention": "cbam"}),
        ("a=bc=d", None),
        ("a=bbb" * 39 + "!", None),
    ],
)
def test_method_switches_are_read_or_refused(typed, options):
    form = TeachForm({"false_alarm_percent": 2, "method": "default", "options": typed})
    assert (form.settings()["options"] if form.is_valid() else None) == options


def test_a_models_page_says_in_words_why_a_picture_was_left_out(viewer):
    version = depot.taught(depot.camera())
    version.card_data["trained_on"] = {"left_out_files": {"7.jpg": "truncated"}}
    version.save()
    assert "The file is cut short" in viewer.get(version.get_absolute_url()).text


def test_a_teaching_that_waits_says_for_what_and_is_not_offered_twice(supervisor):
    def started(camera):
        depot.capture(batch := depot.batch(kind="teaching"), camera)
        return start_teaching(camera.scenario, supervisor.user, [batch.pk])

    first, second = started(depot.camera()), started(depot.camera("car-roof"))
    assert "Waiting for 1 earlier job." in supervisor.get(second.get_absolute_url()).text
    teach = f"/scenarios/{first.scenario_id}/teach/"
    assert "Follow the teaching" in supervisor.get(teach).text and "Start teaching" not in supervisor.get(teach).text
    cancel(first, supervisor.user)
    assert "Start teaching" in supervisor.get(teach).text
    assert "Waiting for the teaching worker." in supervisor.get(second.get_absolute_url()).text
