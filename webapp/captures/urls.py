from django.urls import path

from webapp.captures import correction_views, views

app_name = "captures"
urlpatterns = [
    path("batches/", views.batches, name="batches"),
    path("batches/<int:pk>/", views.batch, name="batch"),
    path("batches/<int:pk>/progress/", views.progress, name="progress"),
    path("batches/<int:pk>/inspect-again/", views.again, name="again"),
    path("batches/<int:pk>/close/", views.close, name="close"),
    path("batches/<int:pk>/consist/", correction_views.consist, name="consist"),
    path("batches/<int:pk>/cameras/", correction_views.cameras, name="cameras"),
    path("captures/", views.captures, name="captures"),
    path("captures/<int:pk>/correct/", correction_views.correct, name="correct"),
]
