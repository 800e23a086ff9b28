"""The pages that show a car, a train and one pass of a train."""

from django import forms
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.access import needs
from webapp.accounts.models import Role
from webapp.captures.models import Batch
from webapp.defects.models import Defect
from webapp.fleet.models import Car, Train
from webapp.layout.live import live_part
from webapp.layout.paging import page_of
from webapp.maps.car_history import history_page, passes, standing, standings
from webapp.maps.car_map import CarMap
from webapp.maps.places import line_url
from webapp.signoff.cars import OF_CARS
from webapp.signoff.coverage import coverage_of, coverages
from webapp.triage.models import Alarm

TILES = 24


@needs(Role.VIEWER)
def car(request: HttpRequest, pk: int) -> HttpResponse:
    car = get_object_or_404(Car.objects.select_related("train"), pk=pk)
    asked = _asked_pass(request)
    page = history_page(car, request.GET.get("page"), asked)
    history = passes(car, list(page))
    shown = next((each for each in history if each.batch.pk == asked), history[0] if history else None)
    closed = Defect.objects.filter(OF_CARS, capture__car=car, closed_at__isnull=False)
    context = {
        "car": car,
        "shown": shown,
        "map": CarMap(car, shown),
        "standing": standing(car, history),
        "neighbours": coverage_of(shown.batch).cars if shown else [],
        "history": history,
        "position": history[::-1].index(shown) if shown else 0,
        "page": page,
        "defects": closed.order_by("-closed_at").with_places()[:TILES],
    }
    return render(request, "maps/car.html", context)


def _asked_pass(request: HttpRequest) -> int | None:
    try:
        return forms.IntegerField(required=False, min_value=1, max_value=2**62).clean(request.GET.get("pass"))
    except forms.ValidationError:
        return None


@needs(Role.VIEWER)
def train(request: HttpRequest, pk: int) -> HttpResponse:
    train = get_object_or_404(Train, pk=pk)
    cars = list(train.cars.order_by("position", "number"))
    page = page_of(request, train.batches.exclude(kind=Batch.Kind.TEACHING).order_by("-taken_at", "-pk"), 15)
    covered = coverages(page)
    alarms = dict(Alarm.objects.unsettled().filter(batch__in=covered).values_list("batch").annotate(Count("pk")))
    defects = Defect.objects.open().filter(OF_CARS, capture__car__in=cars)
    context = {
        "train": train,
        "cars": standings(cars),
        "page": page,
        "passes": [(batch, covered[batch.pk], alarms.get(batch.pk, 0)) for batch in page],
        "defects": defects.order_by("-severity", "due_at").with_places()[:100],
    }
    return render(request, "maps/train.html", context)


@needs(Role.VIEWER)
def train_pass(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch.objects.select_related("train", "track__line"), pk=pk)
    if batch.kind == Batch.Kind.TEACHING:
        return redirect(batch)
    coverage = coverage_of(batch)
    run_url = batch.track and coverage.extent and line_url(batch.track, *coverage.extent, run=batch.pk)
    if run_url and not coverage.cars:
        return redirect(run_url)
    cameras = [camera for camera in coverage.cameras if not camera.scenario.on_track]
    seated = Q(OF_CARS, capture__car__in=[each.seat.car_id for each in coverage.cars])
    unplaced = batch.alarms.unsettled().exclude(seated).filter(start_m=None)
    context = {
        "batch": batch,
        "coverage": coverage,
        "run_url": run_url,
        "cameras": cameras,
        "rows": [(each, [each.view_of(camera) for camera in cameras]) for each in coverage.cars],
        "unplaced": unplaced.urgent_first().with_places()[:TILES],
    }
    if "shown" in request.GET:
        return live_part(request, "maps/pass_cars.html", context)
    return render(request, "maps/pass.html", context)
