from django.urls import path

from webapp.triage import capture_views, desk_views, queue_views

app_name = "triage"
urlpatterns = [
    path("triage/", queue_views.queue, name="queue"),
    path("triage/gallery/", queue_views.gallery, name="gallery"),
    path("triage/dismissals/<int:pk>/", queue_views.dismissal, name="dismissal"),
    path("triage/next/", desk_views.desk, name="desk"),
    path("alarms/<int:pk>/", desk_views.desk, name="alarm"),
    path("alarms/<int:pk>/card", desk_views.card, name="card"),
    path("captures/<int:pk>/", capture_views.capture, name="capture"),
    path("captures/<int:pk>/clean", capture_views.clean, name="clean"),
    path("verdicts/<int:pk>/undo", capture_views.undo, name="undo"),
]
