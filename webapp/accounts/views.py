from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role, Token, User
from webapp.accounts.tokens import issue_token, revoke_token, tokens_managed_by
from webapp.accounts.users import issue_password, save_user
from webapp.layout.forms import posted


class UserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "role", "first_name", "last_name", "email", "is_active"]
        help_texts = {
            "username": gettext_lazy("Letters and digits, with no spaces."),
            "is_active": gettext_lazy("Untick it when someone leaves. Their verdicts stay."),
        }


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name", "scope"]


def _shown_once(request: HttpRequest, title: str, secret: str, back: str) -> HttpResponse:
    return render(request, "accounts/secret.html", {"title": title, "secret": secret, "back": reverse(back)})


def _new_password(request: HttpRequest, person: User) -> HttpResponse:
    password = issue_password(person, user_of(request))
    return _shown_once(request, _("Password for %(name)s") % {"name": person.username}, password, "accounts:users")


@needs(Role.SUPERVISOR)
def users(request: HttpRequest) -> HttpResponse:
    people = User.objects.order_by("-is_active", "username")
    return render(request, "accounts/users.html", {"people": people, "tokens": tokens_managed_by(user_of(request))})


@needs(Role.SUPERVISOR)
@never_cache
def user(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    form = UserForm(posted(request), instance=get_object_or_404(User, pk=pk) if pk else None)
    if form.is_valid():
        save_user(form.instance, user_of(request))
        return redirect("accounts:users") if pk else _new_password(request, form.instance)
    context = {
        "title": _("Change a user") if pk else _("Add a user"),
        "intro": _(
            "Viewers look. Inspectors also upload, judge and sign off. Supervisors also teach, tune and manage."
        ),
        "form": form,
        "back": reverse("accounts:users"),
    }
    return render(request, "layout/form_page.html", context)


@needs(Role.SUPERVISOR)
@require_POST
@never_cache
def user_password(request: HttpRequest, pk: int) -> HttpResponse:
    return _new_password(request, get_object_or_404(User, pk=pk))


@needs(Role.VIEWER)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    me = user_of(request)
    form = TokenForm(posted(request))
    if form.is_valid():
        token, secret = issue_token(me, form.cleaned_data["name"], form.cleaned_data["scope"])
        return _shown_once(request, _("Token “%(name)s”") % {"name": token.name}, secret, "accounts:account")
    return render(request, "accounts/account.html", {"form": form, "tokens": tokens_managed_by(me).filter(user=me)})


@needs(Role.VIEWER)
def password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(user_of(request), posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed."))
        return redirect("accounts:account")
    context = {"title": _("Change your password"), "form": form, "back": reverse("accounts:account")}
    return render(request, "layout/form_page.html", context)


@needs(Role.VIEWER)
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    me = user_of(request)
    token = get_object_or_404(tokens_managed_by(me), pk=pk)
    revoke_token(token, me)
    messages.success(request, _("The token no longer works."))
    return redirect("accounts:account" if token.user == me else "accounts:users")
