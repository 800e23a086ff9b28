from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from webapp.accounts.models import inspectors
from webapp.captures.models import Batch, Capture
from webapp.fleet.models import End, Side
from webapp.intake.facts import MOST_SHOTS
from webapp.lines.chainage import label
from webapp.scenarios.models import Camera


class ReviewForm(forms.ModelForm):
    owner = forms.ModelChoiceField(inspectors(), label=_("Owner"), required=False, empty_label=_("Nobody"))

    class Meta:
        model = Batch
        fields = ["name", "owner", "due_at", "urgent"]
        widgets = {"due_at": forms.DateTimeInput(attrs={"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")}


class CarForm(forms.Form):
    position = forms.IntegerField(required=False, min_value=1, max_value=MOST_SHOTS)  # none adds a car
    number = forms.CharField(max_length=40)
    reversed = forms.BooleanField(required=False)


class CamerasForm(forms.Form):
    cameras = forms.ModelMultipleChoiceField(
        Camera.objects.all(),
        label=_("Cameras to expect"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("One that has sent anything stays expected."),
    )


class CaptureForm(forms.Form):
    camera = forms.ModelChoiceField(Camera.objects.all(), label=_("Camera"))
    car = forms.CharField(label=_("Car number"), required=False, max_length=40)
    end = forms.ChoiceField(label=_("Car end"), required=False, choices=[("", "—"), *End.choices])
    side = forms.ChoiceField(
        label=_("Car side"),
        required=False,
        choices=[("", "—"), *Side.choices],
        help_text=_("Looking towards its A end."),
    )
    shot = forms.IntegerField(
        label=_("Shot"), min_value=1, max_value=MOST_SHOTS, help_text=_("Counted from its A end.")
    )
    place = forms.CharField(label=_("Start place"), required=False, max_length=60)
    end_place = forms.CharField(
        label=_("End place"), required=False, max_length=60, help_text=_("If left empty, it keeps its length.")
    )

    def __init__(self, capture: Capture, data: Any) -> None:
        initial = {key: getattr(capture, key) for key in ("camera", "end", "side")}
        initial |= {"car": capture.car.number if capture.car else "", "shot": capture.shot + 1}
        track = capture.batch.track
        if track and capture.start_m is not None:
            initial["place"] = label(track.line, capture.start_m)
        super().__init__(data, initial=initial)
        if not track:
            del self.fields["place"], self.fields["end_place"]
        if capture.camera and capture.camera.side:
            del self.fields["side"]  # it follows from the camera and the car's facing

    def told(self) -> dict[str, Any]:
        """The arguments of `correct_capture`."""
        changed = {*self.changed_data, *(["place"] if "end_place" in self.changed_data else ())}
        return {
            key: value - 1 if key == "shot" else value for key, value in self.cleaned_data.items() if key in changed
        }
