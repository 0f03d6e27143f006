from functools import cache
from pathlib import Path

import pytest

from envbuild.pipeline.build import build
from envbuild.pipeline.plan import prepare
from envbuild.profile.reader import read_profile

PROFILES = Path(__file__).parents[2] / "profiles"


@pytest.fixture(scope="module")
def image(workspace):
    """Builds one of the ready profiles, by name."""
    return cache(
        lambda name: build(workspace, prepare(workspace, read_profile(PROFILES / f"{name}.yaml"), locked=True))
    )
