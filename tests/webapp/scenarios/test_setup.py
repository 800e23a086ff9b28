import pytest

from tests import depot
from webapp.scenarios.models import Scenario


def test_a_new_scenario_can_take_pictures_at_once(supervisor):
    supervisor.post("/scenarios/new/", {"name": "车顶 Roof", "task": "exterior"})
    assert Scenario.objects.get(name="车顶 Roof").cameras.get().name == "车顶-roof"


@pytest.mark.parametrize(
    "change", [{"view": "track"}, {"name": "TROUGH"}, {"ignored": [[[0, 0], [5, 5]]]}, {"metres_per_pixel": "nan"}]
)
def test_a_camera_that_makes_no_sense_is_refused(supervisor, change):
    answer = supervisor.patch(f"/api/v1/cameras/{depot.camera().pk}/", change, "application/json")
    assert answer.status_code in (400, 409)


def test_an_inspection_remembers_the_zones_that_it_ignored(supervisor):
    zone = [[0, 0], [50, 0], [50, 50]]
    supervisor.patch(f"/api/v1/cameras/{depot.camera().pk}/", {"ignored": [zone]}, "application/json")
    assert depot.inspected(depot.batch(), depot.camera()).inspection.ignored == [zone]
