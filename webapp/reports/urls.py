from django.urls import path

from webapp.reports import views

app_name = "reports"
urlpatterns = [
    path("reports/", views.reports, name="reports"),
    path("reports/batches/<int:pk>/", views.report, {"kind": "batch"}, name="batch"),
    path("reports/handover/", views.report, {"kind": "handover"}, name="handover"),
    path("reports/period/", views.report, {"kind": "period"}, name="period"),
]
