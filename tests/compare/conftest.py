import shutil
from pathlib import Path

import pytest

from envbuild.engine.model import Container
from envbuild.guest import recorder
from envbuild.pipeline.build import build
from envbuild.pipeline.plan import prepare
from envbuild.profile.reader import read_profile

PROFILES = Path(__file__).resolve().parents[2] / "profiles"


@pytest.fixture(scope="module")
def image(workspace):
    """Builds one of the ready profiles."""
    return lambda name: build(workspace, prepare(workspace, read_profile(PROFILES / f"{name}.yaml"), locked=True))


@pytest.fixture(scope="module")
def driven(workspace, image, tmp_path_factory):
    """Runs the cases of a script in the two profiles of a move, once, and returns the folder of the runs."""
    folders = {}

    def drive(profile, side, folder, names):
        volumes = [f"{Path(recorder.__file__).parent}:/lib-guest/recorder:ro", f"{Path(__file__).parent}:/tests:ro"]
        container = Container(
            image(profile).reference,
            ("python", "-B", "/tests/scripts/driver.py", side, "/results", *names),
            user="caller",
            env=(("PYTHONPATH", "/lib-guest"),),
            volumes=(*volumes, f"{folder}:/results"),
        )
        finished = workspace.engine.capture(container, timeout=900)
        assert finished.code == 0, finished.stderr

    def folder_of(move, script, names):
        if (move, script) not in folders:
            folders[move, script] = None  # a failure is not tried again for each case
            folder = tmp_path_factory.mktemp(script)
            for profile, side in zip(move, "ab", strict=True):
                drive(profile, side, folder, [f"{script}.{name}" for name in names])
            folders[move, script] = folder
        assert folders[move, script], "the cases could not be run; see the first failure"
        return folders[move, script]

    return folder_of


@pytest.fixture
def project(tmp_path):
    """A folder with the scripts, and the ready profiles with their locks."""
    for source in (Path(__file__).parent / "scripts", PROFILES):
        shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    return tmp_path
