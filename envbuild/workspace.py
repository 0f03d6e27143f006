"""What one command works with. The network and the engine are opened on first use, and closed at the end."""

import os
import threading
from collections import ChainMap
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from envbuild.cache import Cache
from envbuild.engine.model import Engine, EngineHost
from envbuild.lock.fetch import Fetcher
from envbuild.network.client import Network
from envbuild.oci.reference import Reference
from envbuild.profile.model import HubModel, Profile
from envbuild.profile.secrets import IN_URL, hub_token, secret_text, urls_of
from envbuild.progress import Progress
from envbuild.redaction import without_login

if TYPE_CHECKING:
    from envbuild.engine.choose import Search

Builder = Literal["direct", "dockerfile"]


class Workspace:
    def __init__(
        self,
        cache: Cache,
        progress: Progress,
        *,
        engine: str | None = None,
        builder: Builder = "direct",
        offline: bool = False,
        cache_from: Sequence[Reference] = (),
    ) -> None:
        self.cache = cache
        self.progress = progress
        self.builder = builder
        self.cache_from = cache_from  # images whose layers may be reused
        self._variables = ChainMap[str, str]({}, os.environ)  # the secrets that a profile's URLs name come first
        self.network = Network(offline=offline, environ=self._variables)
        self.engine_choice = engine  # None: the first that answers
        self._engine: Engine | None = None
        self._opening = threading.Lock()
        self.leftovers = ExitStack()  # closed when the command ends
        self.leftovers.callback(self.network.close)

    def __enter__(self) -> "Workspace":
        self.leftovers.enter_context(self.cache.in_use())
        return self

    def __exit__(self, *details: object) -> None:
        self.leftovers.close()

    @property
    def engine(self) -> Engine:
        from envbuild.engine.choose import open_engine

        with self._opening:
            if self._engine is None:
                opened = open_engine(self.engine_choice, self.cache, lambda: self.network, self.progress, self._search)
                self._engine = self.leftovers.enter_context(opened)
            return self._engine

    @property
    def installed_engine(self) -> EngineHost | None:
        """The Docker or Podman that `engine` would be. Asking starts and installs nothing."""
        return None if self.engine_choice == "embedded" else self._search.host

    @cached_property
    def _search(self) -> "Search":
        from envbuild.engine.choose import search_installed

        return search_installed(self.engine_choice)

    def adopt_logins(self, profile: Profile) -> None:
        """A lock holds no login, so a profile's logins and secrets are handed to the network on every run."""
        urls = urls_of(profile)
        wanted = {name for url in urls for name in IN_URL.findall(url)}
        self._variables.maps[0] = {s.name: secret_text(profile, s) for s in profile.secrets if s.name in wanted}
        for url in urls:
            if url != without_login(url):
                self.network.add_login(url)
        if profile.models and (token := hub_token(profile)):
            hub = self.network.settings.huggingface  # its host may serve an index too, with a login of its own
            repositories = [f"{hub}/{model.name}" for model in profile.models if isinstance(model, HubModel)]
            for url in (*repositories, *(url for url in urls if url.startswith(f"{hub}/") and "/resolve/" in url)):
                self.network.add_token(url, token)

    def fetcher(self, profile: Profile) -> Fetcher:
        self.adopt_logins(profile)
        return Fetcher(self.network, self.cache, profile.folder)
