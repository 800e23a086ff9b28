from django.urls import path

from webapp.intake import views

app_name = "intake"
urlpatterns = [
    path("upload/", views.upload, name="upload"),
    path("upload/manifest.xlsx", views.template, name="template"),
    path("upload/patterns/", views.patterns, name="patterns"),
    path("upload/patterns/<int:pk>/delete/", views.delete_pattern, name="delete_pattern"),
    path("batches/<int:pk>/upload/", views.upload, name="add"),
    path("batches/<int:pk>/files/", views.files, name="files"),
    path("batches/<int:pk>/files/pair/", views.pair, name="pair"),
    path("manifests/<int:pk>/", views.sheet, name="sheet"),
]
