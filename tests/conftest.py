import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from envbuild import redaction
from envbuild.cache import Cache
from envbuild.progress import Progress
from tests.support.docker import docker_host  # noqa: F401
from tests.support.environment import isolate

pytest_plugins = ["tests.support.rules"]

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "profiles/torch1.10-cu102.yaml"

isolate()
# A shell's background job ignores Ctrl-C, and so would every command that the tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def run_envbuild(*args, cwd=None, env=None, stdin=None):
    return subprocess.run(
        [sys.executable, "-m", "envbuild", *map(str, args)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        input=stdin or "",
        capture_output=True,
        text=True,
    )


@pytest.fixture(autouse=True)
def forget_secrets():
    yield
    redaction.forget()


@pytest.fixture(scope="session")
def envbuild():
    """Runs the real command line."""
    return run_envbuild


@pytest.fixture(scope="module")
def workspace():
    from envbuild.workspace import Workspace

    with Workspace(Cache.default(), Progress(), engine=os.environ["ENVBUILD_ENGINE"]) as opened:
        yield opened


@pytest.fixture(scope="module")
def demo(workspace):
    """The one real image that `make test` builds."""
    from envbuild.pipeline.build import build
    from envbuild.pipeline.plan import prepare
    from envbuild.profile.reader import read_profile

    return build(workspace, prepare(workspace, read_profile(DEMO), locked=True))


@pytest.fixture
def demo_profile(tmp_path):
    """Copies that image's profile and lock, with further keys."""

    def write(extra_yaml=""):
        shutil.copy(DEMO.with_suffix(".lock"), tmp_path)
        path = tmp_path / DEMO.name
        path.write_text(DEMO.read_text() + extra_yaml)
        return path

    return write
