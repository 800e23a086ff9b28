from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from webapp.accounts.access import needs
from webapp.accounts.models import Role

app_name = "accounts"
urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-out/", needs(Role.VIEWER)(LogoutView.as_view()), name="sign_out"),
]
