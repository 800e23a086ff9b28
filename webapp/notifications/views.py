from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.layout.forms import posted
from webapp.notifications import channels as rules
from webapp.notifications.models import Channel, Message
from webapp.refusals import refusal_shown


class ChannelForm(forms.ModelForm):
    class Meta:
        model = Channel
        fields = ["address", "critical", "overdue"]


@needs(Role.SUPERVISOR)
@never_cache
def channels(request: HttpRequest) -> HttpResponse:
    form = ChannelForm(posted(request))
    if form.is_valid():
        with refusal_shown(form, "address"):
            rules.add_channel(user_of(request), **form.cleaned_data)
            messages.success(request, _("Added. Send a test to see that it arrives."))
            return redirect("notifications:channels")
    context = {"form": form, "channels": Channel.objects.all(), "mail_server": bool(settings.MAILERS)}
    context["sent"] = Message.objects.select_related("channel", "reopening__tell").order_by("-pk")[:30]
    return render(
        request,
        "notifications/sent.html" if "HX-Request" in request.headers else "notifications/channels.html",
        context,
    )


@require_POST
@needs(Role.SUPERVISOR)
def channel(request: HttpRequest, pk: int) -> HttpResponse:
    found, action = get_object_or_404(Channel, pk=pk), request.POST.get("action")
    if action == "test":
        rules.send_test(found)
    elif action == "remove":
        rules.remove_channel(found, user_of(request))
    elif action in ("pause", "resume"):
        rules.set_active(found, action == "resume", user_of(request))
    return redirect("notifications:channels")
