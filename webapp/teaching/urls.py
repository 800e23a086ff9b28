from django.urls import path

from webapp.teaching import views

app_name = "teaching"
urlpatterns = [
    path("scenarios/<int:pk>/teach/", views.teach, name="teach"),
    path("scenarios/<int:pk>/labelled-sets/", views.add_set, name="add_set"),
    path("scenarios/<int:pk>/pictures/", views.pictures, name="pictures"),
    path("scenarios/<int:pk>/labels.json", views.export, name="export"),
    path("scenarios/<int:pk>/models/new/", views.upload_model, name="upload_model"),
    path("labelled-sets/<int:pk>/", views.use_set, name="use_set"),
    path("captures/<int:pk>/label/", views.label, name="label"),
    path("teaching/<int:pk>/", views.run, name="run"),
    path("models/<int:pk>/", views.version, name="version"),
    path("models/<int:pk>/compare/", views.compare, name="compare"),
]
