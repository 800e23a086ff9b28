from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from inspection.findings import Threshold
from webapp.scenarios.labels import label_name
from webapp.scenarios.models import ModelVersion
from webapp.tuning.changes import MOST_DAYS_BACK, tunable_classes

_ID: dict[str, Any] = {"min_value": 1, "max_value": 2**62}


class RuleForm(forms.Form):
    value = forms.FloatField(label=_("Threshold"))

    def __init__(self, data: Any, version: ModelVersion) -> None:
        super().__init__(data, initial={"value": version.rule.value})
        classes = tunable_classes(version)
        several = len(classes) > 1 or version.rule.per_label
        self.classes = {f"class_{index}": label for index, label in enumerate(classes) if several}
        for name, label in self.classes.items():
            self.fields[name] = forms.FloatField(label=label_name(label), required=False)
            self.initial[name] = version.rule.per_label.get(label)

    @property
    def class_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.classes]

    @property
    def rule(self) -> Threshold:
        given = {label: self.cleaned_data[name] for name, label in self.classes.items()}
        return Threshold(self.cleaned_data["value"], {label: v for label, v in given.items() if v is not None})


class ChangeForm(forms.Form):
    reason = forms.CharField(label=_("Reason"), max_length=1000)
    replaces = forms.IntegerField(**_ID)
    revert_to = forms.IntegerField(required=False, **_ID)


class BacklogForm(forms.Form):
    days = forms.IntegerField(min_value=1, max_value=MOST_DAYS_BACK)


class TargetForm(forms.Form):
    kind = forms.ChoiceField(choices=[("miss", "miss"), ("load", "load")])
    target = forms.FloatField(label=_("Target"), min_value=0.01, max_value=1e6)

    def clean(self) -> None:
        if self.cleaned_data.get("kind") == "miss" and self.cleaned_data.get("target", 0) >= 100:
            raise forms.ValidationError(_("A miss rate is less than 100 per cent."))


class VersionForm(forms.Form):
    version = forms.IntegerField(required=False, **_ID)
