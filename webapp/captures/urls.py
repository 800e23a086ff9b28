from django.urls import URLPattern, URLResolver

app_name = "captures"
urlpatterns: list[URLPattern | URLResolver] = []
