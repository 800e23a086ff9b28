from django.urls import path

from webapp.signoff import views

app_name = "signoff"
urlpatterns = [
    path("batches/<int:pk>/sign-off/", views.signoff, name="signoff"),
    path("batches/<int:pk>/sign-off/acknowledge/", views.acknowledged, name="acknowledge"),
]
