from django.urls import path

from webapp.maps import fleet_views, line_views

app_name = "maps"
urlpatterns = [
    path("cars/<int:pk>/", fleet_views.car, name="car"),
    path("trains/<int:pk>/", fleet_views.train, name="train"),
    path("batches/<int:pk>/map/", fleet_views.train_pass, name="pass"),
    path("batches/<int:pk>/spot/", line_views.spot, name="spot"),
    path("lines/<int:pk>/", line_views.line, name="line"),
]
