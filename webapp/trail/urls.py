from django.urls import path

from webapp.trail import views

app_name = "trail"
urlpatterns = [path("trail/", views.trail, name="trail")]
