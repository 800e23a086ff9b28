from django.urls import path

from webapp.maps.fleet_api import CarDrawing, TrainStrip
from webapp.maps.line_api import LineWindow

urlpatterns = [
    path("cars/<int:pk>/map/", CarDrawing.as_view(), name="car-map"),
    path("trains/<int:pk>/map/", TrainStrip.as_view(), name="train-map"),
    path("lines/<int:pk>/map/", LineWindow.as_view(), name="line-map"),
]
