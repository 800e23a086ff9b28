"""What pages and the API may ask about."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.rates.periods import Period
from webapp.rates.summaries import Scope
from webapp.scenarios.models import Scenario

USUAL_DAYS = 30
MOST_AUDITS = 5000  # in one draw
PER_BATCH = (0.1, 1000)


def _day(label: Any) -> forms.DateField:
    within = [MinValueValidator(date(1990, 1, 1)), MaxValueValidator(date(2199, 12, 31))]
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    return forms.DateField(label=label, required=False, validators=within, widget=widget)


class PeriodForm(forms.Form):
    first = _day(_("From"))
    last = _day(_("To"))

    def clean(self) -> None:
        if self.errors:
            return
        first, last = self.cleaned_data["first"], self.cleaned_data["last"]
        last = last or max(timezone.localdate(), first or date.min)
        self.period = Period(first or last - timedelta(days=USUAL_DAYS - 1), last)
        if self.period.first > last:
            raise forms.ValidationError(_("The period ends before it starts."))
        # So that the boxes show the dates that were assumed.
        self.data = {**dict(self.data.items()), "first": self.period.first, "last": last}


class ScopeForm(PeriodForm):
    version: Any = forms.ModelChoiceField(None, label=_("Model"), required=False, empty_label=_("All versions"))
    label = forms.CharField(label=_("Class"), required=False, max_length=200, widget=forms.Select)

    def __init__(self, data: Any, scenario: Scenario) -> None:
        super().__init__(data)
        self.scenario = scenario
        field: Any = self.fields["version"]
        field.queryset = scenario.versions.defer("card_data").order_by("-number")
        field.label_from_instance = lambda version: f"v{version.number}"

    @property
    def scope(self) -> Scope:
        return Scope(self.scenario, self.period, self.cleaned_data["version"], self.cleaned_data["label"])


class PlanForm(forms.Form):
    per_batch = forms.FloatField(label=_("Audits a batch"), min_value=PER_BATCH[0], max_value=PER_BATCH[1])


class DrawForm(forms.Form):
    count = forms.IntegerField(label=_("More audits from this period"), min_value=1, max_value=MOST_AUDITS, initial=50)
