"""The images that we pulled or built. They stay for the next build, up to a size."""

import time
from datetime import datetime
from hashlib import sha256
from typing import Any

import docker
from docker.errors import APIError, ImageNotFound

from benchmark.faults import AppFault, PlatformFault
from benchmark.sandbox.blame import NO_SUCH_IMAGE, fault
from benchmark.sandbox.compose.images import full_name, registry_of
from benchmark.sandbox.compose.project import ProjectRefused, Refused
from benchmark.sandbox.engine import CACHE_LABEL, OUR_IMAGES, PROJECT_LABEL, site_id
from benchmark.sandbox.options import DockerOptions
from benchmark.sandbox.sweep import unless_gone

Image = dict[str, Any]


class ImageCache:
    """Each use tags an image again. The tag marks it as ours, and the engine remembers when it was set."""

    def __init__(self, engine: docker.APIClient, options: DockerOptions) -> None:
        self._engine = engine
        self._options = options
        self._repository = f"{OUR_IMAGES}/{site_id(options)}"

    def check_registries(self, images: set[str]) -> None:
        for image in sorted(images):
            if registry_of(image) not in self._options.registries:
                known = ", ".join(self._options.registries)
                raise ProjectRefused(f"{image} is not from one of {known}")

    def fetch(self, image: str) -> Image:
        """An image that the engine had already is the operator's, and is never marked."""
        try:
            found = self._inspect(image)
            is_ours = f"{self._repository}:{_mark(image)}" in found["RepoTags"]
        except ImageNotFound:
            self._pull(image)
            found, is_ours = self._inspect(image), True
        if is_ours:
            self._engine.tag(found["Id"], self._repository, _mark(image))
        return found

    def keep(self, image_id: str) -> str:
        """Gives a built image a name that follows from its content."""
        tag = image_id.removeprefix("sha256:")
        self._engine.tag(image_id, self._repository, tag)
        return f"{self._repository}:{tag}"

    def forget(self, layer: str) -> None:
        """With all that was built on it. The id comes from a build's log, which an app can forge."""
        built = self._engine.images(all=True, filters={"label": f"{CACHE_LABEL}={site_id(self._options)}"})
        line = [image["Id"] for image in built if image["Id"].startswith(f"sha256:{layer}")]
        for parent in line:
            line += [image["Id"] for image in built if image["ParentId"] == parent]
        for image_id in reversed(line):
            with unless_gone():
                self._engine.remove_image(image_id, force=True, noprune=True)

    def trim(self) -> None:
        """Removes the least recently used first, but none that another project may be about to start."""
        last_uses: dict[str, float] = {}
        tried: set[str] = set()
        while True:
            images = {image["Id"]: image for image in self._engine.images(all=True)}
            ours = {key: image for key, image in images.items() if self._is_ours(image)}
            size = sum(image["Size"] - images.get(image["ParentId"], {}).get("Size", 0) for image in ours.values())
            if size <= self._options.cache_gb * 2**30:
                return
            needed = {image["ParentId"] for image in images.values()}
            needed |= {container["ImageID"] for container in self._engine.containers(all=True)}
            is_busy = bool(self._engine.networks(filters={"label": PROJECT_LABEL}))
            newest = time.time() - (2 * self._options.build_seconds if is_busy else -60)
            leaves = ours.keys() - needed - tried
            last_uses |= {key: self._last_use(key) for key in leaves - last_uses.keys()}
            if not (spare := [key for key in leaves if last_uses[key] < newest]):
                return
            tried.add(oldest := min(spare, key=last_uses.__getitem__))
            self._remove(ours[oldest])

    def _inspect(self, image: str) -> Image:
        found: Image = self._engine.inspect_image(image)  # type: ignore[no-untyped-call]
        return found

    def _pull(self, image: str) -> None:
        stage, give_up = f"The image {image} could not be pulled.", time.monotonic() + self._options.build_seconds
        error = ""
        try:
            # Without the worker's credentials, which would open the operator's private images to submissions.
            for event in self._engine.pull(image, stream=True, decode=True, auth_config={}):
                error = event.get("error", error)
                if time.monotonic() > give_up:
                    raise PlatformFault(f"{stage} It took more than {self._options.build_seconds} s.")
        except APIError as refusal:
            error = str(refusal.explanation)
        if error:
            raise fault(stage, error, is_apps=bool(NO_SUCH_IMAGE.search(error)))

    def _our_tags(self, image: Image) -> list[str]:
        return [tag for tag in image["RepoTags"] or [] if tag.startswith(f"{self._repository}:")]

    def _is_ours(self, image: Image) -> bool:
        return (image["Labels"] or {}).get(CACHE_LABEL) == site_id(self._options) or bool(self._our_tags(image))

    def _last_use(self, image_id: str) -> float:
        with unless_gone():
            image = self._inspect(image_id)
            times = (image["Metadata"].get("LastTagTime"), image.get("Created"))
            return max(datetime.fromisoformat(moment).timestamp() for moment in times if moment)
        return 0

    def _remove(self, image: Image) -> None:
        """A name that someone else gave the image stays, and the image with it."""
        marks = self._our_tags(image)
        names = [name for name in (image["RepoTags"] or []) + (image["RepoDigests"] or []) if "<none>" not in name]
        pulled = [name for name in names if f"{self._repository}:{_mark(_spelled_out(name))}" in marks]
        for name in [*pulled, *marks] if names else [image["Id"]]:
            with unless_gone():
                self._engine.remove_image(name)


def _mark(image: str) -> str:
    return "pulled-" + sha256(image.encode()).hexdigest()[:32]


def _spelled_out(name: str) -> str:
    try:
        return full_name(name)
    except (AppFault, Refused):
        return name
