from django.urls import path

from webapp.home import views

app_name = "home"
urlpatterns = [path("", views.home, name="home")]
