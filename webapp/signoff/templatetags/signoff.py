from django import template

from webapp.signoff.panel import panel

register = template.Library()
register.simple_tag(panel, name="signoff_panel")
