"""Finds the report that a request asks for, and answers with it as a file. Pages and the API share this."""

from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inspection.errors import InputError
from webapp.captures.models import Batch
from webapp.layout.validation import checked
from webapp.rates.forms import PeriodForm
from webapp.reports.batches import batch_report
from webapp.reports.document import Report
from webapp.reports.handover import handover_report
from webapp.reports.pdf import pdf
from webapp.reports.periods import period_report
from webapp.reports.spreadsheets import csv_chunks, workbook

FILES = {
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv; charset=utf-8",
}


class ShiftForm(forms.Form):
    at = forms.DateTimeField(
        label=gettext_lazy("A time in the shift"),
        required=False,
        validators=[
            MinValueValidator(datetime(1990, 1, 1, tzinfo=UTC)),
            MaxValueValidator(datetime(2200, 1, 1, tzinfo=UTC)),
        ],
    )


def find(kind: str, query: Any, pk: int | None = None) -> Report:
    if kind == "handover":
        return handover_report(checked(ShiftForm(query)).cleaned_data["at"] or timezone.now())
    if kind == "period":
        return period_report(checked(PeriodForm(query)).period)
    batches = Batch.objects.exclude(kind=Batch.Kind.TEACHING).select_related("train", "track__line")
    return batch_report(get_object_or_404(batches.prefetch_related("track__line__breaks"), pk=pk))


def as_file(report: Report, suffix: str, table: str | None) -> HttpResponseBase:
    if suffix not in FILES:
        raise InputError(_("Ask for one of: %(list)s.") % {"list": ", ".join(FILES)})
    if suffix != "csv":
        content = BytesIO(pdf(report)) if suffix == "pdf" else workbook(report)
        name = f"{report.file_name}.{suffix}"
        return FileResponse(content, as_attachment=True, filename=name, content_type=FILES[suffix])
    tables = {each.key: each for each in report.tables}
    if (key := table or report.main_table) not in tables:
        raise InputError(_("Ask for one of: %(list)s.") % {"list": ", ".join(tables)})
    headers = {"Content-Disposition": content_disposition_header(True, f"{report.file_name}-{key}.csv")}
    return StreamingHttpResponse(csv_chunks(tables[key]), content_type=FILES["csv"], headers=headers)
