from django.urls import path

from webapp.fleet import views
from webapp.fleet.models import Car, Train

app_name = "fleet"
urlpatterns = [
    path("trains/", views.trains, name="trains"),
    path("trains/new/", views.train, name="train_new"),
    path("trains/<int:pk>/edit/", views.train, name="train"),
    path("trains/<int:pk>/remove/", views.remove, {"model": Train}, name="train_remove"),
    path("cars/", views.cars, name="cars"),
    path("cars/new/", views.car, name="car_new"),
    path("cars/import/", views.fleet_list, name="import"),
    path("cars/<int:pk>/edit/", views.car, name="car"),
    path("cars/<int:pk>/remove/", views.remove, {"model": Car}, name="car_remove"),
]
