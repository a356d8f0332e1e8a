import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models


class Approval(models.Model):
    """Staff's word that an account's submissions may be executed."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="approval")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.user)


def is_approved(user: User | None) -> bool:
    """`None` is the site itself."""
    return user is None or user.is_staff or Approval.objects.filter(user=user).exists()


class ApiToken(models.Model):
    """Only the digest is kept. The secret is long and random, so a fast hash is enough."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        secret = f"anchorboard_{secrets.token_urlsafe(32)}"
        cls.objects.create(user=user, name=name, digest=cls.digest_of(secret))
        return secret
