from typing import Any

from boto3.s3.transfer import TransferConfig
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    """S3 storage whose memory does not grow with a file's size."""

    def get_default_settings(self) -> dict[str, Any]:
        # Without threads, one part is in memory at a time, and a job's fork inherits no pool.
        small = {"max_memory_size": 4 << 20, "transfer_config": TransferConfig(use_threads=False)}
        return dict(super().get_default_settings()) | small
