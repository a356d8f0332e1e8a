"""The API knows callers by their token alone. It ignores cookies, so no other site can make a visitor call it."""

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest
from django.utils import timezone
from ninja.security import HttpBearer

from benchmark.intake.uploads import check_upload_rate
from benchmark.models import ApiToken


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        tokens = ApiToken.objects.filter(digest=ApiToken.digest_of(token.strip()), user__is_active=True)
        if not (found := tokens.select_related("user").first()):
            return None
        now = timezone.now()
        if found.used_at is None or (now - found.used_at).total_seconds() > 60:
            ApiToken.objects.filter(pk=found.pk).update(used_at=now)
        request.user = found.user
        return found.user


class UploaderToken(Token):
    """Refuses an upload past the hourly limit before its body is read."""

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := super().authenticate(request, token):
            check_upload_rate(user)
        return user


def anonymous(request: HttpRequest) -> bool:
    """A wrong token is an error, not a visit to the public part."""
    request.user = AnonymousUser()
    return "Authorization" not in request.headers


ANYONE = [Token(), anonymous]
