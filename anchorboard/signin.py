"""One-time sign-in links, for the first administrator and for anyone who has lost a password."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET


class _SigninTokens(PasswordResetTokenGenerator):
    key_salt = "anchorboard.signin"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Signing in changes `last_login`, which spends the link. Django's own value drops the microseconds.
        return f"{user.pk} {user.password} {user.last_login} {timestamp}"


def signin_path(user: User) -> str:
    return reverse("signin", args=[user.pk, _SigninTokens().make_token(user)])


def first_administrator() -> User | None:
    """Made on first start. None once an administrator has a password, and so needs no link."""
    administrators = list(User.objects.filter(is_superuser=True, is_active=True).order_by("pk"))
    if not administrators:
        taken = set(User.objects.filter(username__startswith="admin").values_list("username", flat=True))
        name = next(name for n in range(len(taken) + 1) if (name := f"admin{n or ''}") not in taken)
        return User.objects.create_superuser(name)
    return None if any(user.has_usable_password() for user in administrators) else administrators[0]


@require_GET
@never_cache
@transaction.atomic
def signin(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    user = User.objects.select_for_update(no_key=True).filter(pk=pk, is_active=True).first()
    if user is None or not _SigninTokens().check_token(user, token):
        if request.user.is_authenticated and request.user.pk == pk:
            return redirect("/")
        messages.error(request, "That link has been used or has expired. `anchorboard signin NAME` prints a new one.")
        return redirect("account_login")
    # Whoever needs a link has no password, or has lost it and could not give it to choose another.
    user.set_unusable_password()
    user.save(update_fields=["password"])
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    advice = 'You are signed in as {}. <a href="{}">Choose a password</a> to sign in again later.'
    messages.success(request, format_html(advice, user.username, reverse("account_set_password")))
    return redirect("/")
