"""`{% load rates %}`: the filters of `wording`, and `across`, which places a share on a chart."""

from django import template

from webapp.rates import charts, wording

register = template.Library()
for function in (wording.percent, wording.headline, wording.interval, wording.counts, wording.amount, wording.duration):
    register.filter(function.__name__, function)
register.filter("across", charts.across)
