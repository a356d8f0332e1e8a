from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from anchorboard.signin import signin_path
from benchmark.faults import BadInput
from benchmark.management.base import SiteCommand


class Command(SiteCommand):
    help = "Prints a one-time sign-in link for an account. It stands in for a password reset by mail."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--port", type=int, default=8000, help="where `serve` listens, if ANCHORBOARD_URL is unset")

    def handle(self, *args: Any, username: str, port: int, **options: Any) -> None:
        if not (user := User.objects.filter(username__iexact=username, is_active=True).first()):
            raise BadInput(f"There is no active account called “{username}”.")
        self.stdout.write((settings.SITE_URL or f"http://127.0.0.1:{port}") + signin_path(user))
