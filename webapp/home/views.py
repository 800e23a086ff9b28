from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.demo.filling import filling
from webapp.home.guide import first_steps
from webapp.home.overview import Overview
from webapp.layout.live import live_part


@needs(Role.VIEWER)
def home(request: HttpRequest) -> HttpResponse:
    demo_filling = filling()
    steps = [] if demo_filling else first_steps(user_of(request))
    context = {
        "depot": Overview(user_of(request)),
        "filling": demo_filling,
        "steps": steps,
        "next_step": next((step for step in steps if not step.done), None),
    }
    if "shown" in request.GET:
        return live_part(request, "home/overview.html", context)
    return render(request, "home/home.html", context)
