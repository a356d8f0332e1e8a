from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save

from benchmark.signals import results_changed


class LeaderboardConfig(AppConfig):
    name = "leaderboard"

    def ready(self) -> None:
        from leaderboard.totals import note_rename, refresh_standings
        from leaderboard.views.runs import replay_links
        from replays import links

        results_changed.connect(refresh_standings)
        post_save.connect(note_rename, sender=settings.AUTH_USER_MODEL)
        links.register(replay_links)
