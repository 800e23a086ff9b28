from django.urls import path

from webapp.lines import views
from webapp.lines.models import ChainageBreak, Line, Section, Track

app_name = "lines"
urlpatterns = [
    path("lines/", views.lines, name="lines"),
    path("lines/new/", views.edit_line, name="line_new"),
    path("lines/<int:pk>/set-up/", views.line, name="line"),
    path("lines/<int:pk>/edit/", views.edit_line, name="line_edit"),
    path("lines/<int:pk>/remove/", views.remove, {"model": Line}, name="line_remove"),
    path("lines/<int:line>/tracks/new/", views.track, name="track_new"),
    path("lines/<int:line>/tracks/<int:pk>/", views.track, name="track"),
    path("lines/<int:line>/sections/new/", views.section, name="section_new"),
    path("lines/<int:line>/sections/<int:pk>/", views.section, name="section"),
    path("lines/<int:line>/breaks/new/", views.add_break, name="break_new"),
    path("tracks/<int:pk>/remove/", views.remove, {"model": Track}, name="track_remove"),
    path("sections/<int:pk>/remove/", views.remove, {"model": Section}, name="section_remove"),
    path("breaks/<int:pk>/remove/", views.remove, {"model": ChainageBreak}, name="break_remove"),
]
