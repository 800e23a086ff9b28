from django.urls import URLPattern, URLResolver

app_name = "tuning"
urlpatterns: list[URLPattern | URLResolver] = []
