from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict


class Renderer(TemplatesSetting):
    form_template_name = "layout/form.html"
    field_template_name = "layout/field.html"


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data, or None to leave it unbound."""
    return request.POST if request.method == "POST" else None
