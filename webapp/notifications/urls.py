from django.urls import path

from webapp.notifications import views

app_name = "notifications"
urlpatterns = [
    path("notifications/", views.channels, name="channels"),
    path("notifications/<int:pk>/", views.channel, name="channel"),
]
