from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Batch
from webapp.teaching.models import Method


class TeachForm(forms.Form):
    batches = forms.ModelMultipleChoiceField(Batch.objects.all(), required=False)
    false_alarm_percent = forms.FloatField(
        label=_("Target false-alarm rate, %"),
        min_value=0.01,
        max_value=50,
        help_text=_("The share of normal pictures that may alarm. It sets the first threshold."),
    )
    method = forms.ChoiceField(label=_("Method"), choices=Method.choices)
    harmless = forms.CharField(
        label=_("Harmless classes"),
        required=False,
        help_text=_("Separated by commas. Any class but these, normal, good, dirt, water and moving part is a fault."),
    )
    steps = forms.IntegerField(
        label=_("Training steps"),
        required=False,
        min_value=1,
        max_value=10**7,
        help_text=_("Leave empty for the method's own schedule."),
    )
    options = forms.RegexField(
        r"^\w+=[\w.-]+(\s+\w+=[\w.-]+)*$",
        label=_("Method switches"),
        required=False,
        strip=True,
        max_length=200,
        help_text=_("Such as attention=cbam."),
    )

    @staticmethod
    def showing(settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {
            "false_alarm_percent": round(100 * settings.get("target_false_alarm_rate", 0.02), 4),
            "harmless": ", ".join(settings.get("harmless", [])),
            "options": " ".join(f"{key}={value}" for key, value in settings.get("options", {}).items()),
        }

    def settings(self) -> dict[str, Any]:
        asked = self.cleaned_data
        return {
            "batches": [batch.pk for batch in asked["batches"]],
            "method": asked["method"],
            "steps": asked["steps"],
            "target_false_alarm_rate": asked["false_alarm_percent"] / 100,
            "harmless": [name.strip() for name in asked["harmless"].replace("，", ",").split(",") if name.strip()],
            "options": dict(switch.split("=", 1) for switch in asked["options"].split()),
        }


class FileForm(forms.Form):
    file = forms.FileField(label=_("File"))


class PromoteForm(forms.Form):
    reason = forms.CharField(required=False, max_length=1000)
