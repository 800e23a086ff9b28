"""Every message here goes to a server that the test started on the loopback address."""

import base64
import email.policy
import hmac
import json
import runpy
import socket
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from tests import alarms, depot
from tests.launched import free_port, wait_for
from webapp.notifications import sending
from webapp.notifications.channels import add_channel, set_active
from webapp.notifications.duties import DUTIES
from webapp.notifications.models import Channel, Message
from webapp.trail.models import Entry
from webapp.triage.models import Alarm


@pytest.fixture
def receiver(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status, server.url = [], 204, f"http://127.0.0.1:{server.server_port}/token-123"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def inbox(settings, monkeypatch):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    controller = Controller(Inbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    monkeypatch.setenv("WHEELTAPPER_EMAIL_URL", f"smtp://127.0.0.1:{controller.port}")
    settings.MAILERS = runpy.run_path(find_spec("webapp.settings").origin)["MAILERS"]
    controller.start()
    yield controller.handler
    controller.stop()


def sweep():
    for duty in DUTIES:
        duty()


def critical(**batch_fields):
    """Two critical alarms in one batch."""
    findings = [depot.finding(0.9, "missing", (x, 100, x + 50, 150)) for x in (100, 400)]
    return alarms.on_car(*findings, batch=depot.batch(cars=["0101"], **batch_fields))


def test_nothing_is_sent_until_a_channel_is_added_or_while_it_is_paused(receiver):
    critical()
    sweep()
    set_active(add_channel(depot.user(), receiver.url), False, depot.user())
    sweep()
    assert not Message.objects.exists()


def test_a_batch_of_critical_alarms_is_one_signed_request_sent_once(receiver):
    channel = add_channel(depot.user(), receiver.url)
    alarms.on_car()  # neither critical nor overdue
    first = critical()
    sweep()
    sweep()
    ((headers, body),) = receiver.received
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = hmac.digest(base64.b64decode(channel.secret[6:]), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(expected).decode()}"
    assert (json.loads(body)["type"], json.loads(body)["data"]["alarm_ids"]) == (
        "alarm.critical",
        [first.pk, first.pk + 1],
    )
    assert "token-123" not in Entry.objects.get(action__contains="channel").subject


@pytest.mark.parametrize("status", [500, 307])
def test_a_failure_is_retried_later_under_the_same_id(receiver, status):
    add_channel(depot.user(), receiver.url)
    critical()
    receiver.status = status
    sweep()
    sweep()
    assert (len(receiver.received), Message.objects.get().error) == (1, f"The server answered with status {status}.")
    receiver.status = 200
    Message.objects.update(next_attempt_at=timezone.now())
    sweep()
    assert len({headers["webhook-id"] for headers, _ in receiver.received}) == 1
    assert Message.objects.values_list("progress", "attempts").get() == ("sent", 2)


def test_a_silent_server_delays_no_other_and_is_given_up_in_the_end(receiver, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        dead = add_channel(depot.user(), f"http://127.0.0.1:{silent.getsockname()[1]}/")
        add_channel(depot.user(), receiver.url)
        critical()
        sweep()
        assert len(wait_for(lambda: receiver.received)) == 1
        dead.messages.update(next_attempt_at=timezone.now(), attempts=len(sending.RETRY_AFTER))
        sweep()
    assert dead.messages.get().progress == "failed"


def test_overdue_alarms_go_by_email_and_a_name_cannot_add_a_header(inbox):
    add_channel(depot.user(), "supervisor@depot.example", critical=False)
    alarm = critical(name="G1 转向架\nBcc: other@depot.example")
    sweep()
    assert inbox == []
    Alarm.objects.update(raised_at=timezone.now() - timedelta(hours=1))
    type(alarm.batch).objects.update(due_at=timezone.now())
    sweep()
    (mail,) = inbox
    assert (mail["Subject"].strip(), mail["Bcc"]) == ("2 overdue alarms on G1 转向架 Bcc: other@depot.example", None)
    assert "Car 0101" in mail.get_content() and alarm.get_absolute_url() in mail.get_content()


def test_whoever_released_a_batch_gets_one_mail_when_it_reopens(inbox, supervisor):
    signer, without_address = depot.user("inspector"), depot.user()
    signer.email = "inspector@depot.example"
    signer.save()
    for by in (without_address, signer):
        batch = depot.batch(cars=["0101"], state="released")
        batch.signoffs.create(decision="released", by=by)
        alarms.on_car(batch=batch)
    sweep()
    sweep()
    (mail,) = inbox
    assert mail["To"] == signer.email and "An alarm was raised after release." in mail["Subject"]
    assert batch.get_absolute_url() in mail.get_content()
    assert signer.email in supervisor.get("/notifications/").text


def test_only_supervisors_set_channels_and_bad_addresses_are_named(supervisor, inspector, receiver):
    url = "/api/v1/notification-channels/"
    assert [inspector.get(url).status_code, inspector.get("/notifications/").status_code] == [403, 403]
    for address in ("nobody", "http://", "gopher://receiver", "a@b.example, c@d.example"):
        assert supervisor.post(url, {"address": address}, content_type="application/json").status_code == 400
    assert "No mail server" in supervisor.post("/notifications/", {"address": "a@b.example", "critical": "on"}).text
    supervisor.post("/notifications/", {"address": receiver.url, "critical": "on"})
    assert supervisor.post(f"{url}{Channel.objects.get().pk}/test/").status_code == 202
    sweep()
    assert json.loads(receiver.received[0][1])["type"] == "test"
    assert "Sent" in supervisor.get("/notifications/").text
