from django.urls import path

from webapp.pictures import views

app_name = "pictures"
urlpatterns = [
    path("captures/<int:pk>/picture", views.picture, name="picture"),
    path("captures/<int:pk>/clip", views.clip, name="clip"),
    path("captures/<int:pk>/original", views.original, name="original"),
    path("inspections/<int:pk>/overlays/<slug:kind>", views.overlay, name="overlay"),
]
