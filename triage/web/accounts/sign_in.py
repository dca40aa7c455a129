"""The pages for people who are not signed in."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy

from triage.domain.accounts.users import accept_invitation, find_invitation
from triage.models import User

BACKEND = "django.contrib.auth.backends.ModelBackend"


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional. Used only to reset your password."}


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    if invitation is None:
        return render(request, "accounts/join.html", status=404)
    form = JoinForm(request.POST or None)
    if form.is_valid():
        given = form.cleaned_data
        login(request, accept_invitation(invitation, given["username"], given["password1"], given["email"]), BACKEND)
        return redirect("home")
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponseBase:
    if not settings.EMAIL_HOST:
        return render(request, "accounts/forgot.html")
    view = auth_views.PasswordResetView.as_view(
        template_name="accounts/forgot.html", email_template_name="accounts/reset_mail.txt"
    )
    return view(request)


urlpatterns = [
    path("login/", auth_views.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", auth_views.LogoutView.as_view(), name="logout"),
    path("join/<slug:secret>/", join, name="join"),
    path("reset/", forgot_password, name="password_reset"),
    path(
        "reset/sent/",
        auth_views.PasswordResetDoneView.as_view(template_name="accounts/forgot.html", extra_context={"sent": True}),
        name="password_reset_done",
    ),
    path(
        "reset/<uidb64>/<token>/",
        auth_views.PasswordResetConfirmView.as_view(
            template_name="accounts/reset.html",
            post_reset_login=True,
            post_reset_login_backend=BACKEND,
            success_url=reverse_lazy("home"),
        ),
        name="password_reset_confirm",
    ),
]
