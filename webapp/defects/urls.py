from django.urls import path

from webapp.defects import views

app_name = "defects"
urlpatterns = [
    path("defects/", views.defects, name="defects"),
    path("defects/<int:pk>/", views.defect, name="defect"),
    path("defects/<int:pk>/sheet/", views.sheet, name="sheet"),
    path("defects/<int:pk>/priority/", views.priority, name="priority"),
    path("scenarios/<int:pk>/severity/", views.severity, name="severity"),
]
