from django.urls import path

from webapp.pictures import views

app_name = "pictures"
urlpatterns = [
    path("captures/<int:pk>/picture", views.picture, name="picture"),
    path("captures/<int:pk>/original", views.original, name="original"),
]
