from io import BytesIO

import openpyxl
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from openpyxl.styles import Font

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Batch
from webapp.fleet.models import Train
from webapp.intake import remapping, saved_patterns, tables
from webapp.intake.forms import PairForm, PatternForm, RemapForm, UploadForm
from webapp.intake.manifests import TEMPLATE
from webapp.intake.models import Pattern, Sheet
from webapp.intake.names import clean_name
from webapp.intake.troubles import doubtful
from webapp.layout.forms import posted
from webapp.layout.paging import page_of
from webapp.refusals import Refused
from webapp.scenarios.models import Camera

SHOWN = 100


@needs(Role.INSPECTOR)
def upload(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """A new batch, or more files for an old one. The page's script does the sending, through the API."""
    form = UploadForm()
    kind = request.GET.get("kind")
    cameras = {str(pk): name for pk, name in Camera.objects.values_list("pk", "name")}
    form.initial["camera"] = cameras.get(request.GET.get("camera", ""), "")
    context = {
        "form": form,
        "batch": pk and get_object_or_404(Batch, pk=pk),
        "kinds": Batch.Kind.choices,
        "kind": kind if kind in Batch.Kind.values else Batch.Kind.PASS,
        "trains": Train.objects.all()[:2000],
        "patterns": Pattern.objects.all(),
    }
    return render(request, "intake/upload.html", context)


@needs(Role.INSPECTOR)
def template(request: HttpRequest) -> FileResponse:
    """A workbook, since a spreadsheet strips the leading zeros from a CSV file's car numbers as it opens it."""
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(TEMPLATE.get(request.GET.get("kind", ""), TEMPLATE["pass"]))
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        column = sheet.column_dimensions[cell.column_letter]
        column.number_format, column.width = "@", 24
    book.save(content := BytesIO())
    content.seek(0)
    return FileResponse(content, as_attachment=True, filename="manifest.xlsx")


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def files(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    form = RemapForm(batch, posted(request), request.FILES or None)
    if form.is_valid():
        sent = form.cleaned_data["manifest"]
        if sent:
            tables.check_size(sent.name, sent.size)
        remapping.restate(batch, user_of(request), form.terms, {clean_name(sent.name): sent.read()} if sent else {})
        messages.success(request, _("The batch is mapped again."))
        return redirect("intake:files", pk)
    awaited = batch.awaited.defer("placement")
    context = {
        "batch": batch,
        "form": form,
        "sheets": batch.sheets.defer("content"),
        "page": page_of(request, doubtful(batch).order_by("pk").only("batch", "name", "problem")),
        "awaited": awaited[:SHOWN],
        "awaited_count": awaited.count(),
        "rows": awaited.exclude(row=None)[:SHOWN],
        "patterns": Pattern.objects.all(),
    }
    return render(request, "intake/files.html", context)


@needs(Role.INSPECTOR)
@require_POST
def pair(request: HttpRequest, pk: int) -> HttpResponse:
    batch, form = get_object_or_404(Batch, pk=pk), PairForm(request.POST)
    if not form.is_valid():
        raise Refused(_("Choose a row of the manifest."))
    capture = get_object_or_404(batch.captures, pk=form.cleaned_data["capture"])
    remapping.pair(batch, user_of(request), capture, form.cleaned_data["path"])
    return redirect("intake:files", pk)


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def sheet(request: HttpRequest, pk: int) -> HttpResponse | FileResponse:
    """Downloads it; a POST removes it."""
    kept = get_object_or_404(Sheet, pk=pk)
    if request.method == "POST":
        remapping.remove_sheet(kept.batch, user_of(request), pk)
        return redirect("intake:files", kept.batch_id)
    name = kept.name.rpartition("/")[2]
    return FileResponse(
        BytesIO(kept.content), as_attachment=True, filename=name, content_type="application/octet-stream"
    )


@needs(Role.INSPECTOR)
def patterns(request: HttpRequest) -> HttpResponse:
    form = PatternForm(posted(request))
    if form.is_valid():
        saved_patterns.save_pattern(form.instance, user_of(request))
        return redirect("intake:patterns")
    return render(request, "intake/patterns.html", {"form": form, "patterns": Pattern.objects.all()})


@needs(Role.INSPECTOR)
@require_POST
def delete_pattern(request: HttpRequest, pk: int) -> HttpResponse:
    saved_patterns.delete_pattern(get_object_or_404(Pattern, pk=pk), user_of(request))
    return redirect("intake:patterns")
