from django.urls import path

from webapp.rates import audit_views, views

app_name = "rates"
urlpatterns = [
    path("rates/", views.rates, name="rates"),
    path("rates/<int:pk>/", views.rates_of, name="rates_of"),
    path("rates/<int:pk>/pictures/", views.pictures, name="rate_pictures"),
    path("audit/", audit_views.audit, name="audit"),
    path("audit/<int:pk>/", audit_views.answer, name="audit_answer"),
]
