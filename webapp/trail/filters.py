import django_filters
from django import forms
from django.utils.translation import gettext_lazy as _

from webapp.accounts.models import User
from webapp.trail.models import Entry

_day = forms.DateInput(attrs={"type": "date"})


class EntryFilter(django_filters.FilterSet):
    subject = django_filters.CharFilter(lookup_expr="icontains", label=_("Subject"))
    user = django_filters.ModelChoiceFilter(queryset=User.objects.order_by("username"), label=_("User"))
    since = django_filters.DateFilter("at", "date__gte", label=_("From"), widget=_day)
    until = django_filters.DateFilter("at", "date__lte", label=_("To"), widget=_day)

    class Meta:
        model = Entry
        fields: list[str] = []
