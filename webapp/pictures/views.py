from pathlib import PurePosixPath

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect
from django.templatetags.static import static
from django.views.decorators.cache import cache_control

from inspection.images import Unreadable
from webapp.accounts.access import needs
from webapp.accounts.models import Role
from webapp.captures.models import Capture
from webapp.pictures.rendering import render

unchanging = cache_control(private=True, max_age=12 * 3600, immutable=True)


class PictureForm(forms.Form):
    side = forms.IntegerField(required=False, min_value=16, max_value=4096)
    time = forms.FloatField(required=False, min_value=0, max_value=1e6)
    box = SimpleArrayField(forms.FloatField(min_value=-1e6, max_value=1e6), required=False, min_length=4, max_length=4)


@needs(Role.VIEWER)
@unchanging
def picture(request: HttpRequest, pk: int) -> HttpResponse:
    capture = get_object_or_404(Capture.objects.select_related("original"), pk=pk)
    form = PictureForm(request.GET)
    if not form.is_valid():
        return HttpResponseBadRequest()
    asked = form.cleaned_data
    try:
        jpeg = render(capture.original, asked["side"], asked["time"], tuple(asked["box"]) or None)
    except (Unreadable, FileNotFoundError):
        return redirect(static("unreadable.svg"))
    return HttpResponse(jpeg, content_type="image/jpeg")


@needs(Role.VIEWER)
def original(request: HttpRequest, pk: int) -> FileResponse:
    capture = get_object_or_404(Capture.objects.select_related("original"), pk=pk)
    try:
        content = default_storage.open(capture.original.file_name)
    except FileNotFoundError:
        raise Http404 from None
    name = PurePosixPath(capture.name).name
    return FileResponse(content, as_attachment=True, filename=name, content_type="application/octet-stream")
