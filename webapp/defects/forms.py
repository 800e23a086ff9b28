from django import forms
from django.utils.translation import gettext_lazy as _

from webapp.defects.models import Defect, Severity, SeverityRule
from webapp.defects.ranking import SETTINGS


class StepForm(forms.Form):
    state = forms.ChoiceField(choices=Defect.State.choices)
    note = forms.CharField(required=False, max_length=2000)


class PriorityForm(forms.Form):
    severity = forms.TypedChoiceField(label=_("Severity"), choices=Severity.choices[::-1], coerce=int)
    due_at = forms.DateTimeField(
        label=_("Repair by"),
        required=False,
        help_text=_("Left empty, it follows the rule for this class, from now."),
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    reason = forms.CharField(label=_("Reason"), max_length=2000, widget=forms.Textarea({"rows": 2}))


class RuleForm(forms.ModelForm):
    class Meta:
        model = SeverityRule
        fields = SETTINGS
        widgets = {"severity": forms.Select(choices=Severity.choices[::-1])}
