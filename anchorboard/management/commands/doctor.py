from typing import Any

from benchmark.faults import BadInput
from benchmark.management.base import SiteCommand


class Command(SiteCommand):
    help = "Checks that this machine has what the site needs, and says how to get what it lacks."
    uses_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        from anchorboard.doctor import CHECKS

        failed = []
        for check in CHECKS:
            try:
                mark, finding = "ok", check.run()
            except Exception as error:
                mark, finding = "FAIL" if check.is_required else "--", str(error).partition("\n")[0]
                failed += [check.name.lower()] if check.is_required else []
            self.stdout.write(f"{mark:<6}{check.name:<10}{finding}")
        if failed:
            raise BadInput(f"Not ready. See above for: {', '.join(failed)}.")
        self.stdout.write("Ready.")
