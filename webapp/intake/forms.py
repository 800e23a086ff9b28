"""The fields of the upload page, and of mapping a batch again. The API's serializers judge what is typed in them."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from inspection.errors import InputError
from webapp.captures.models import Batch
from webapp.intake.models import DateOrder, Pattern, Plan
from webapp.intake.patterns import compile_pattern
from webapp.intake.serializers import MappingSerializer
from webapp.intake.tables import ENCODINGS
from webapp.lines.chainage import label
from webapp.lines.models import Track
from webapp.scenarios.models import Camera


def _text(title: Any, example: str = "", hint: Any = "", **attrs: str) -> forms.CharField:
    widget = forms.TextInput(attrs={"placeholder": example, "autocomplete": "off", **attrs})
    return forms.CharField(label=title, required=False, help_text=hint, widget=widget)


def _cameras() -> list[tuple[str, Any]]:
    return [(camera.name, camera.name) for camera in Camera.objects.all()]


def _tracks() -> list[tuple[Any, Any]]:
    tracks = Track.objects.select_related("line").order_by("line__name", "name")
    return [("", "—"), *((f"{track.line}/{track.name}", track) for track in tracks)]


class MappingForm(forms.Form):
    camera = forms.ChoiceField(
        label=_("Camera"), required=False, choices=lambda: [("", _("By folder name or manifest")), *_cameras()]
    )
    cars = _text(_("Car numbers"), "0101, 0102*, 0103", _("Optional. In passing order; * marks a reversed car."))
    train = _text(_("Train"), list="trains")
    track = forms.ChoiceField(label=_("Track"), required=False, choices=_tracks)
    start = _text(_("Start"), "K12+300")
    end = _text(_("End"), "K14+000", _("Any stretch without pictures shows as not inspected."))
    spacing = _text(_("Metres between pictures"), "0.6", _("Negative down the line."))
    pattern = _text(_("File-name pattern"), "{camera}/{car}_{shot}", list="patterns")
    date_order = forms.ChoiceField(
        label=_("Date order"), required=False, choices=[("", _("As the dates show")), *DateOrder.choices]
    )
    encoding = forms.ChoiceField(label=_("CSV encoding"), required=False, choices=ENCODINGS)


class UploadForm(MappingForm):
    name = _text(_("Batch name"), hint=_("By default the train or track, and the time."))
    taken_at = forms.CharField(
        label=_("Taken at"), required=False, widget=forms.DateTimeInput(attrs={"type": "datetime-local"})
    )
    urgent = forms.BooleanField(label=_("Urgent: inspect and review it first"), required=False)
    cameras = forms.MultipleChoiceField(
        label=_("Cameras to expect"),
        required=False,
        choices=_cameras,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("One that sends nothing shows as not inspected."),
    )


class RemapForm(MappingForm):
    manifest = forms.FileField(
        label=_("Manifest or odometer file"), required=False, help_text=_("It replaces the one with the same name.")
    )

    def __init__(self, batch: Batch, data: Any, files: Any) -> None:
        plan = Plan.objects.filter(batch=batch).first() or Plan()
        line = batch.track.line if batch.track else None
        initial = {key: getattr(plan, key) for key in ("pattern", "date_order", "encoding")} | {
            "camera": plan.camera.name if plan.camera else "",
            "cars": ", ".join(number + "*" * turned for number, turned in plan.cars),
            "train": batch.train.number if batch.train else "",
            "track": f"{line}/{batch.track.name}" if batch.track else "",
            "start": label(line, plan.start_m) if line and plan.start_m is not None else "",
            "end": label(line, plan.end_m) if line and plan.end_m is not None else "",
            "spacing": f"{plan.spacing:g}" if plan.spacing else "",
        }
        super().__init__(data, files, initial=initial)
        self.order_fields(["manifest"])
        if batch.kind != Batch.Kind.RUN and not batch.track and batch.consist.exists():
            for key in ("track", "start", "end", "spacing"):
                del self.fields[key]
        self.batch = batch
        self.terms: dict[str, Any] = {}

    def clean(self) -> None:
        changed = {*self.changed_data, *(("start", "end") if "track" in self.changed_data else ())} - {"manifest"}
        typed = {key: self.cleaned_data[key] for key in changed if key in self.cleaned_data}
        said = MappingSerializer(data=typed, context={"track": self.batch.track})
        if said.is_valid():
            self.terms = dict(said.validated_data)
        for key, messages in said.errors.items():
            self.add_error(key, [str(message) for message in messages])


class PatternForm(forms.ModelForm):
    class Meta:
        model = Pattern
        fields = ["name", "template"]
        widgets = {"template": forms.TextInput(attrs={"placeholder": "{camera}/{car}_{shot}"})}

    def clean_template(self) -> str:
        try:
            compile_pattern(self.cleaned_data["template"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["template"]


class PairForm(forms.Form):
    capture = forms.IntegerField(min_value=1, max_value=2**62)
    path = forms.CharField(max_length=500)
