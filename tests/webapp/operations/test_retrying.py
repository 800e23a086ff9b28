from tests import depot
from webapp.captures.models import Capture, Status
from webapp.inspections.scheduling import schedule
from webapp.jobs import leases
from webapp.jobs.models import Job, Queue
from webapp.teaching.models import Run


def failed_capture():
    camera = depot.camera()
    depot.taught(camera)
    capture = depot.capture(depot.batch(), camera)
    schedule(Capture.objects.all())
    job = leases.claim(Queue.INSPECT, "worker")
    leases.fail(job, "The disk returned rubbish.", final=True)
    return capture, job


def test_a_failed_capture_is_listed_with_its_cause_until_it_is_tried_again(supervisor):
    capture, job = failed_capture()
    page = supervisor.get("/work/").text
    assert capture.name in page and "The disk returned rubbish." in page

    page = supervisor.post(f"/work/{job.pk}/retry/", follow=True).text

    capture.refresh_from_db()
    assert capture.status == Status.WAITING
    assert "The disk returned rubbish." not in page
    assert leases.claim(Queue.INSPECT, "worker").inspections == [capture.inspection_id]


def test_a_queued_teaching_is_listed_by_its_scenario(supervisor):
    job = Job.objects.create(queue=Queue.TEACH)
    run = Run.objects.create(job=job, scenario=depot.camera().scenario, started_by=supervisor.user)
    assert f'href="{run.get_absolute_url()}">{run.scenario}</a>' in supervisor.get("/work/").text


def test_trying_twice_queues_once(supervisor):
    _, job = failed_capture()
    assert [supervisor.post(f"/api/v1/jobs/{job.pk}/retry/").status_code for _ in range(2)] == [204, 409]
    assert leases.claimable(Queue.INSPECT).count() == 1


def test_only_a_scenarios_last_teaching_is_tried_again_and_with_fresh_attempts(supervisor):
    _, last = (Job.objects.create(queue=Queue.TEACH, state=Job.State.FAILED, attempts=3) for _ in range(2))
    for job in Job.objects.all():
        Run.objects.create(job=job, scenario=depot.camera().scenario, started_by=depot.user())
    assert supervisor.get("/work/").text.count('id="run-') == 1

    supervisor.post("/work/retry/")

    claimed = leases.claim(Queue.TEACH, "worker")
    assert (claimed, claimed.attempts, leases.claim(Queue.TEACH, "worker")) == (last, 1, None)
