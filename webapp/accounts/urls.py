from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path
from django.views.i18n import set_language

from webapp.accounts import views
from webapp.accounts.access import needs
from webapp.accounts.models import Role

app_name = "accounts"
urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-out/", needs(Role.VIEWER)(LogoutView.as_view()), name="sign_out"),
    path("account/", views.account, name="account"),
    path("account/language/", needs(Role.VIEWER)(set_language), name="language"),
    path("account/password/", views.password, name="password"),
    path("tokens/<int:pk>/revoke/", views.revoke, name="revoke"),
    path("users/", views.users, name="users"),
    path("users/new/", views.user, name="user_new"),
    path("users/<int:pk>/", views.user, name="user"),
    path("users/<int:pk>/password/", views.user_password, name="user_password"),
]
