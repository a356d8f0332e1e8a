from django.apps import AppConfig

from benchmark.signals import results_changed


class LeaderboardConfig(AppConfig):
    name = "leaderboard"

    def ready(self) -> None:
        from leaderboard.totals import refresh_standings
        from leaderboard.views.runs import replay_links
        from replays import links

        results_changed.connect(refresh_standings)
        links.register(replay_links)
