"""The suite's own rules, tried on small suites."""

import math
import os
import subprocess
import sys

import pytest

from envbuild.cache import Cache
from envbuild.errors import MachineError
from tests.conftest import ROOT
from tests.support.caches import make_room

HEAD = "import shutil, pytest\nfrom tests.support import sshd\nfrom tests.support.needs import needs\n"


@pytest.fixture
def run_suite(tmp_path):
    def run(text, *arguments, **env):
        (tmp_path / "pytest.ini").write_text("[pytest]\nmarkers = xdist_group")
        (tmp_path / "test_it.py").write_text(HEAD + text)
        command = [sys.executable, "-m", "pytest", "-q", "-p", "tests.support.rules", *arguments]
        env = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | env
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "def test_a(): pytest.skip('why')",
        "@pytest.mark.skipif(True, reason='why')\ndef test_a(): pass",
        "@pytest.mark.xfail(reason='why')\ndef test_a(): assert False",
        "pytest.importorskip('absent', reason='why')",
    ],
)
def test_a_skip_is_a_failure(run_suite, text):
    done = run_suite(text)
    assert done.returncode in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    assert "counts as a failure" in done.stdout


def test_needs_are_inherited_from_fixtures_and_helpers(run_suite):
    text = """
@pytest.fixture
@needs("a")
def inner(): pass
@pytest.fixture
def outer(inner): pass
def test_fixture(outer): pass
def test_helper(): sshd.ssh_servers()
def test_plain(): sshd.write_program()
"""
    listed = run_suite(text, "--collect-only", "-m", "system").stdout.split("\n\n")[0]
    assert listed.split() == ["test_it.py::test_fixture", "test_it.py::test_helper"]


def test_a_need_that_is_not_met_is_named(run_suite):
    done = run_suite("@pytest.mark.system('no-such-program')\ndef test_a(): pass")
    assert done.returncode == 1
    assert "this test needs no-such-program" in done.stdout


def test_a_program_is_found_only_where_it_is_declared(run_suite, tmp_path):
    (tmp_path / "tool").touch(0o755)
    test, path = "def test_a(): assert shutil.which('tool')", f"{tmp_path}:{os.environ['PATH']}"
    assert run_suite(test, PATH=path).returncode == 1
    assert run_suite(f"@pytest.mark.system('tool')\n{test}", PATH=path).returncode == 0


def test_the_developers_cache_and_settings_stay_out(run_suite):
    text = """
import os
from tests.support.environment import isolate
def test_a():
    isolate()
    assert (os.environ["ENVBUILD_CACHE"], os.environ["ENVBUILD_ENGINE"]) == ("/mine-tests", "embedded")
    assert "DOCKER_HOST" not in os.environ and "ENVBUILD_PYPI_MIRROR" in os.environ
"""
    own = {"ENVBUILD_CACHE": "/mine", "ENVBUILD_ENGINE": "docker", "DOCKER_HOST": "a", "ENVBUILD_PYPI_MIRROR": "b"}
    done = run_suite(text, **own)
    assert done.returncode == 0, done.stdout


def test_the_cache_is_cleared_only_for_want_of_room_and_never_under_a_user(tmp_path):
    cache = Cache(tmp_path)
    folders = [cache.folder("engine"), cache.folder("blobs")]
    make_room(cache, room=0)
    with cache.in_use(), pytest.raises(MachineError):
        make_room(cache, room=math.inf)
    assert all(folder.exists() for folder in folders)
    make_room(cache, room=math.inf)
    assert not any(folder.exists() for folder in folders)
