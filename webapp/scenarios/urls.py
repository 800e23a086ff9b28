from django.urls import path

from webapp.scenarios import views

app_name = "scenarios"
urlpatterns = [
    path("scenarios/", views.scenarios, name="scenarios"),
    path("scenarios/new/", views.new_scenario, name="new"),
    path("scenarios/<int:pk>/", views.scenario, name="scenario"),
    path("scenarios/<int:scenario>/cameras/new/", views.camera, name="new_camera"),
    path("scenarios/<int:scenario>/cameras/<int:pk>/", views.camera, name="camera"),
    path("cameras/<int:pk>/zones/", views.zones, name="zones"),
    path("models/<int:pk>/file", views.download, name="download"),
]
