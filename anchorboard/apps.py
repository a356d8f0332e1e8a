from django.apps import AppConfig, apps
from django.core.management import call_command
from django.db.models.signals import post_migrate


def _create_cache_table(using: str, **_signal: object) -> None:
    call_command("createcachetable", database=using, verbosity=0)


class AnchorboardConfig(AppConfig):
    name = "anchorboard"

    def ready(self) -> None:
        post_migrate.connect(_create_cache_table, apps.get_app_config("benchmark"))
