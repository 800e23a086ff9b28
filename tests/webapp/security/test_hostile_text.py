"""Puts markup into every free-text column of a working depot, and follows every link."""

import re
from html import unescape
from io import BytesIO
from urllib.parse import parse_qs, urljoin, urlsplit

from django.apps import apps
from django.db import connection, models
from django.db.models.functions import Concat, Left
from django.urls import resolve

from inspection.findings import Finding
from tests import depot
from webapp.captures.models import Batch
from webapp.jobs.models import Job, Worker
from webapp.scenarios.models import Camera, ModelVersion
from webapp.storage import store
from webapp.triage.models import Alarm, Decision
from webapp.triage.verdicts import judge

MARKUP = "\"'><x-x>"
NOT_FREE_TEXT = {"password", "sha256", "key", "url", "action"}


def fill_depot():
    for task in ("bogie", "exterior"):
        camera = Camera.objects.filter(scenario__task=task)[0]
        batch = depot.batch(cars=["0101", "0102"], cameras=[camera], train="G1")
        for number in ("0101", "0102"):
            depot.inspected(batch, camera, depot.finding(part="axle box"), car=depot.car(number))
        depot.inspected(batch, camera, reason="too_dark", car=depot.car("0102"))
    camera = Camera.objects.filter(scenario__task="fastener")[0]
    depot.taught(camera, labels={"missing": True})
    run = depot.batch(track=depot.track(), cameras=[camera], start_m=0, end_m=100)
    for at in (10, 50):
        depot.inspected(run, camera, Finding("missing", 0.9, (9, 9, 90, 90)), start_m=at, end_m=at + 1)
    for batch in Batch.objects.all():
        judge(Alarm.objects.filter(batch=batch).earliest("pk"), depot.user(), Decision.CONFIRMED, note="A note")
    Job.objects.filter(batch=run).update(state=Job.State.FAILED)
    ModelVersion.objects.update(sha256=store("models", BytesIO(b"to download")))
    Worker.objects.create(name="worker", queues=["inspect"], seen_at=run.taken_at)


def spoil_every_text():
    connection.cursor().execute("SET LOCAL session_replication_role = replica")  # verdicts are append-only
    for model in apps.get_models():
        for field in model._meta.concrete_fields if model.__module__.startswith("webapp.") else ():
            if isinstance(field, models.CharField | models.TextField) and not field.choices:
                room = (field.max_length or 1000) - len(MARKUP)
                if field.name not in NOT_FREE_TEXT and room > 10:
                    spoiled = Concat(Left(field.name, room), models.Value(MARKUP), output_field=field)
                    model.objects.update(**{field.name: spoiled})


def pages(client):
    """One page for each route and set of filters that a link leads to, and three of each detail page."""
    waiting, seen = ["/", f"/search/?q={MARKUP}"], {}
    while waiting:
        url = urlsplit(address := waiting.pop())
        kind = seen.setdefault((resolve(url.path).view_name, *sorted(parse_qs(url.query))), set())
        if url.path in kind or len(kind) == 3:
            continue
        kind.add(url.path)
        response = client.get(address)
        assert response.status_code in (200, 204, 302), address
        if response.status_code == 302:
            waiting.append(urljoin(address, response["Location"]))
        elif response.get("Content-Type", "").startswith("text/html"):
            yield address, response.text
            links = re.findall(r'<a [^>]*?href="([/?][^"]*)"|hx-get="([^"]+)"', response.text)
            waiting += [urljoin(address, unescape(link or part)) for link, part in links]


def test_markup_in_any_name_or_note_stays_text_on_every_page(supervisor):
    fill_depot()
    spoil_every_text()
    found = dict(pages(supervisor))

    assert sum("&lt;x-x&gt;" in html for html in found.values()) > 30
    assert [address for address, html in found.items() if "<x-x" in html] == []
    inline = re.compile(r"<style|<[a-z][^<>]* (style|on[a-z]+)=|<script(?![^>]*(src=|application/json))")
    assert [address for address, html in found.items() if inline.search(html)] == []
