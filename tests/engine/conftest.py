import os
import secrets
from types import SimpleNamespace

import pytest

from envbuild.cache import Cache
from envbuild.engine.choose import open_engine
from envbuild.engine.install import install_podman
from envbuild.engine.settings import configure, runtime_folder, this_machine
from envbuild.network.client import Network
from envbuild.progress import Progress, Step
from tests.support.tiny import tiny_image


@pytest.fixture(scope="module")
def programs():
    return install_podman(Cache.default(), Network, Progress())


@pytest.fixture(scope="module")
def new_cache(tmp_path_factory, programs):
    """Makes a cache that is empty but for the embedded Podman's programs."""

    def make():
        cache = Cache(tmp_path_factory.mktemp("cache"))
        (cache.folder("engine") / programs.name).symlink_to(programs)
        return cache

    return make


@pytest.fixture(scope="module", params=["embedded", "docker", pytest.param("podman", marks=pytest.mark.slow)])
def engine(request, new_cache, programs):
    cache = new_cache()
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "docker":
            patch.setenv("DOCKER_HOST", request.getfixturevalue("docker_host"))
        if request.param == "podman":
            _pose_as_installed(programs, cache.folder("podman"), patch)
        opening = open_engine(request.param, cache, Network, Progress())
        opened = opening.__enter__()
    yield opened
    opening.__exit__(None, None, None)


def _pose_as_installed(programs, home, patch):
    """The same Podman, found on PATH and set up by its environment, as a machine's own is."""
    runtime = runtime_folder(home)
    tool = configure(programs, home, runtime, this_machine(), None)
    (home / ".config/containers").mkdir(parents=True)
    (home / ".config/containers/policy.json").write_bytes((runtime / "policy.json").read_bytes())
    for name, value in tool.env.items():
        patch.setenv(name, value)
    patch.setenv("PATH", f"{programs / 'bin'}:{os.environ['PATH']}")


@pytest.fixture
def load(engine):
    """Loads a tiny image with these further layers, and returns its reference and the image."""
    references = []

    def load(*layers, reference=None, step=None, **settings):
        image = tiny_image(engine.cache, *layers, **settings)
        references.append(reference or f"localhost/envbuild-test/{secrets.token_hex(4)}:1")
        engine.load(image, references[-1], step or Step())
        return SimpleNamespace(reference=references[-1], image=image)

    yield load
    engine.remove(list(dict.fromkeys(references)))


@pytest.fixture(scope="module")
def tiny(engine):
    reference = f"localhost/envbuild-test/{secrets.token_hex(4)}:1"
    engine.load(tiny_image(engine.cache, entrypoint=("sh", "-c"), command=("echo own",)), reference, Step())
    yield reference
    engine.remove([reference])
