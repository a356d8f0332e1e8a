from typing import TYPE_CHECKING, Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.signals import post_delete

if TYPE_CHECKING:
    from replays.models import Trajectory


def delete_files(instance: "Trajectory", using: str, **kwargs: Any) -> None:
    from replays.store.layout import Folder

    if instance.folder:
        transaction.on_commit(Folder(default_storage, instance.folder).delete, using=using, robust=True)


def check_price_list(**kwargs: Any) -> list[checks.Error]:
    if settings.REPLAY_PRICES:
        from replays.prices import operators_prices

        try:
            operators_prices(settings.REPLAY_PRICES)
        except ImproperlyConfigured as error:
            return [checks.Error(str(error), hint="Correct the file, or unset ANCHORBOARD_PRICES.", id="replays.E001")]
    return []


class ReplaysConfig(AppConfig):
    name = "replays"

    def ready(self) -> None:
        post_delete.connect(delete_files, sender=self.get_model("Trajectory"))
        checks.register(check_price_list)
