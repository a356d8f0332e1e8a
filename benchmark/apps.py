from django.apps import AppConfig
from django.db.models.signals import post_delete, pre_delete


class BenchmarkConfig(AppConfig):
    name = "benchmark"
    verbose_name = "Benchmarks"

    def ready(self) -> None:
        from benchmark.models import Submission, Upload
        from benchmark.submissions import delete_episodes, delete_files

        pre_delete.connect(delete_episodes, Submission)
        post_delete.connect(delete_files, Submission)
        post_delete.connect(delete_files, Upload)
