from django.utils import translation

from tests import depot
from tests.alarms import on_car
from webapp.scenarios.models import Scenario


def test_a_user_can_switch_the_pages_to_chinese(inspector):
    depot.inspected(depot.batch(), depot.camera(), reason="too_dark")
    inspector.post("/account/language/", {"language": "zh-hans"})
    home = inspector.get("/").text
    assert 'lang="zh-hans"' in home
    assert "过暗" in home
    assert "Too dark" not in home


def test_standard_scenarios_are_named_in_the_readers_language_and_a_depots_own_as_written():
    with translation.override("zh-hans"):
        assert str(depot.camera().scenario) == "转向架底部"
        assert str(Scenario(name="Clear")) == "Clear"


def test_a_word_with_two_meanings_has_two_translations():
    with translation.override("zh-hans"):
        assert translation.gettext("Clear") == "正常"
        assert translation.pgettext("empty the list", "Clear") == "清空"


def test_an_alarm_on_a_dark_picture_says_so_in_the_queue(inspector):
    capture = on_car().capture
    capture.status, capture.reason = "not_inspected", "too_dark"
    capture.save()
    inspector.post("/account/language/", {"language": "zh-hans"})
    assert "过暗" in inspector.get("/triage/").text
