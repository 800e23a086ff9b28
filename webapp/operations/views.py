from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Capture, Original, Status
from webapp.jobs.models import Job, Queue, Worker
from webapp.layout.forms import posted
from webapp.layout.paging import page_of
from webapp.operations import backlog, health, retention
from webapp.operations.models import Retention


@login_not_required
@never_cache
@require_safe
def depot_health(request: HttpRequest) -> HttpResponse:
    """For a monitor. It tells a stranger only which parts are working."""
    parts = {part.name: part.working for part in health.parts()}
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)


@login_not_required
@never_cache
@require_safe
def web_health(request: HttpRequest) -> HttpResponse:
    """For a load balancer, which must keep a web server in use while the workers are down."""
    working = health.database_answers()
    return JsonResponse({"database": working}, status=200 if working else 503)


@needs(Role.SUPERVISOR)
def queue(request: HttpRequest) -> HttpResponse:
    failed = page_of(request, backlog.failed().select_related("batch", "run__scenario").order_by("-pk"), 20)
    captures = Capture.objects.filter(inspection__in=[pk for job in failed for pk in job.inspections])
    by_inspection = {capture.inspection_id: capture for capture in captures}
    unfinished = backlog.unfinished().select_related("batch", "run__scenario", "comparison__candidate__scenario")
    live = set(health.live_workers())
    context = {
        "parts": health.parts(),
        "depths": [(queue.label, backlog.depth(queue)) for queue in Queue],
        "waiting": Capture.objects.filter(status=Status.WAITING).count(),
        "jobs": unfinished.order_by("state", *Job.URGENT_FIRST)[:10],
        "page": failed,
        "failures": [(job, by_inspection.get(job.inspections[0]) if job.inspections else None) for job in failed],
        "workers": [(worker, worker in live) for worker in Worker.objects.order_by("name")],
    }
    return render(request, "operations/queue.html", context)


@needs(Role.SUPERVISOR)
@require_POST
def retry(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    count = backlog.retry(Job.objects.all() if pk is None else Job.objects.filter(pk=pk), user_of(request))
    messages.success(request, ngettext("Queued %d job again.", "Queued %d jobs again.", count) % count)
    return redirect("operations:queue")


class RetentionForm(forms.ModelForm):
    class Meta:
        model = Retention
        fields = ["days"]


@needs(Role.SUPERVISOR)
def storage(request: HttpRequest) -> HttpResponse:
    """A new period is shown with what it would remove, and takes effect only when confirmed."""
    form = RetentionForm(posted(request), initial={"days": retention.days_kept()})
    preview = None
    if form.is_valid():
        days = form.cleaned_data["days"]
        if days is None or request.POST.get("confirmed") == str(days):
            retention.set_days(days, user_of(request))
            messages.success(request, _("Retention is saved."))
            return redirect("operations:storage")
        preview = {"days": days, **retention.expired(days).aggregate(files=Count("pk"), size=Sum("bytes", default=0))}
    kept = Q(removed_at=None)
    totals = Original.objects.aggregate(
        files=Count("pk", filter=kept), size=Sum("bytes", filter=kept, default=0), removed=Count("pk", filter=~kept)
    )
    context = {"form": form, "preview": preview, "days": retention.days_kept(), "free": health.free_bytes(), **totals}
    return render(request, "operations/storage.html", context)
