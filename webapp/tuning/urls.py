from django.urls import path

from webapp.tuning import views

app_name = "tuning"
urlpatterns = [
    path("scenarios/<int:pk>/threshold/", views.threshold, name="threshold"),
    path("models/<int:pk>/threshold/", views.change, name="change"),
    path("models/<int:pk>/threshold/preview/", views.preview, name="preview"),
    path("models/<int:pk>/threshold/lost/", views.lost, name="lost"),
    path("models/<int:pk>/threshold/advice/", views.recommend, name="recommend"),
    path("models/<int:pk>/threshold/backlog/", views.backlog, name="backlog"),
]
