"""API tokens, and staff's approval of an account."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from benchmark import submissions
from benchmark.forms import TokenForm
from benchmark.models import ApiToken


def account_of(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


@login_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        form, secret = TokenForm(), ApiToken.issue(account_of(request), form.cleaned_data["name"])
    own = ApiToken.objects.filter(user=account_of(request)).order_by("-pk")
    server = request.build_absolute_uri("/").rstrip("/")
    return render(request, "account/tokens.html", {"form": form, "secret": secret, "tokens": own, "server": server})


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(ApiToken, pk=pk, user=account_of(request))
    token.delete()
    messages.success(request, f"The token “{token}” no longer works.")
    return redirect("benchmark:tokens")


@require_POST
def approve(request: HttpRequest, pk: int) -> HttpResponse:
    if not request.user.is_staff:
        raise Http404
    submissions.approve(user := get_object_or_404(User, pk=pk))
    messages.success(request, f"{user} is approved, and their runs can start.")
    return redirect("benchmark:submissions")
