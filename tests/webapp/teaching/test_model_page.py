import pytest

from tests import depot


@pytest.mark.parametrize(("held_out", "words"), [(5, "Too few pictures"), (60, "Check their labels")])
def test_a_rate_that_is_not_supported_is_given_its_cause(viewer, held_out, words):
    version = depot.taught(depot.camera())
    version.card_data["calibration"] |= {"supported": False, "normal_scores": [0.2] * held_out}
    version.save()
    assert words in viewer.get(version.get_absolute_url()).text


def test_faults_are_listed_first_and_parts_apart(viewer):
    version = depot.taught(depot.camera("car-roof"), labels={"dirt": False, "part:fan": False, "missing": True})
    page = viewer.get(version.get_absolute_url()).context
    assert ([name for name, *_ in page["classes"]], page["parts"]) == (["missing", "dirt"], ["part:fan"])
