from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "layout/form.html"
    field_template_name = "layout/field.html"
