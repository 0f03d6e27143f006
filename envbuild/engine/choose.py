"""Picking an engine and opening it."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache as once
from typing import TYPE_CHECKING

from envbuild.cache import Cache
from envbuild.engine.containers import NetworkAccess
from envbuild.engine.docker import Docker, find_docker
from envbuild.engine.embedded import open_embedded
from envbuild.engine.install import install_podman, programs_folder
from envbuild.engine.model import Engine, EngineHost
from envbuild.engine.podman import Podman, find_podman
from envbuild.engine.preflight import preflight
from envbuild.engine.settings import engine_home
from envbuild.engine.tool import Tool
from envbuild.errors import MachineError
from envbuild.progress import Progress

if TYPE_CHECKING:
    from envbuild.network.client import Network

ADDRESSES = {"docker": ("DOCKER_HOST", "DOCKER_CONTEXT"), "podman": ("CONTAINER_HOST", "CONTAINER_CONNECTION")}


@dataclass(frozen=True)
class Search:
    """What came of asking the installed engines."""

    tool: Tool | None = None
    host: EngineHost | None = None
    reasons: tuple[str, ...] = ()  # why each was passed over
    refusal: str = ""  # one that the user named does not answer


def search_installed(choice: str | None) -> Search:
    reasons = []
    for kind, find in (("docker", find_docker), ("podman", find_podman)):
        if choice not in (None, kind):
            continue
        try:
            return Search(*find())
        except MachineError as error:
            # Whoever names a server does not want the work done quietly on this machine.
            named = next((name for name in ADDRESSES[kind] if os.environ.get(name)), None)
            if choice == kind or named:
                cause = f" ({named} is set)" if named else ""
                return Search(refusal=f"{error}{cause}\nMake it available, or choose another with --engine.")
            reasons.append(str(error))
    return Search(reasons=tuple(reasons))


@contextmanager
def open_engine(
    choice: str | None,
    cache: Cache,
    network_factory: Callable[[], "Network"],
    progress: Progress,
    search: Search | None = None,
) -> Iterator[Engine]:
    """The chosen engine; with no choice, Docker or Podman if one answers, else the embedded Podman."""

    @once
    def outside() -> NetworkAccess:
        settings = network_factory().settings
        return NetworkAccess(settings.proxy_environment(), settings.ca_file)

    search = search or search_installed(choice)
    if search.refusal:
        raise MachineError(search.refusal)
    if search.tool and search.host:
        engine = Docker if search.host.kind == "docker" else Podman
        with closing(engine(search.tool, search.host, cache, outside)) as installed:
            yield installed
        return
    if sys.platform != "linux":
        raise MachineError(
            "; ".join([*search.reasons, "the embedded engine needs Linux"])
            + '. To build or run an image, start Docker Desktop or a Podman machine ("podman machine start"), or '
            "point DOCKER_HOST at a Linux server. check, lock and render work without an engine."
        )
    try:
        preflight(engine_home(cache), programs_folder(cache) / "bin/podman")
    except MachineError as error:
        raise MachineError("\n".join([str(error), *search.reasons])) from None
    with open_embedded(install_podman(cache, network_factory, progress), cache, outside) as embedded:
        yield embedded
