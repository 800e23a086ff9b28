from django.urls import path

from webapp.operations import views

app_name = "operations"
urlpatterns = [
    path("health/", views.depot_health, name="health"),
    path("health/web/", views.web_health, name="web_health"),
    path("work/", views.queue, name="queue"),
    path("work/retry/", views.retry, name="retry_all"),
    path("work/<int:pk>/retry/", views.retry, name="retry"),
    path("storage/", views.storage, name="storage"),
]
