"""The suite's own rules, as a pytest plugin: needs are declared and met, and no test is skipped or disturbs another."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from envbuild.cache import Cache
from tests.support.caches import make_room, use_own_cache
from tests.support.environment import PYTHON_FOLDER
from tests.support.needs import link_plain_programs, missing, needs_of

# About half of the slow tests' time, and few of their large images.
SECOND_HALF = ("arm", "dockerfile", "image", "publish", "redaction", "remote")


def pytest_configure(config):
    config.addinivalue_line("markers", "system(*needs): needs root or these programs; `make test-system` runs it")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for test in items:
        if names := needs_of(test):
            test.add_marker(pytest.mark.system(*names))
        test.add_marker(pytest.mark.xdist_group(_group(test)))


def _group(test):
    """One process runs a group in order: a file shares its fixtures, and some tests damage the image's cached files."""
    if test.get_closest_marker("slow") and test.path.parent.name in SECOND_HALF:
        return "second-half"
    shares_cache = any(map(test.get_closest_marker, ("engine", "slow"))) or "workspace" in test.fixturenames
    return "cache" if shares_cache and "new_cache" not in test.fixturenames else test.path.stem


def _has(session, marker):
    return any(test.get_closest_marker(marker) for test in session.items)


def pytest_collection_finish(session):
    if _has(session, "slow"):
        use_own_cache()
    elif not _has(session, "system"):
        programs = Path(tempfile.mkdtemp(prefix="envbuild-path-"))
        session.config.add_cleanup(lambda: shutil.rmtree(programs))
        link_plain_programs(programs)
        os.environ["PATH"] = f"{PYTHON_FOLDER}:{programs}"


@pytest.fixture(scope="module", autouse=True)
def room(request):
    """A fixture that holds anything of the cache must therefore end with its file."""
    if _has(request.session, "slow"):
        make_room(Cache.default())


@pytest.hookimpl(tryfirst=True)  # before its fixtures
def pytest_runtest_setup(item):
    if lacking := missing(needs_of(item)):
        pytest.fail(f'this test needs {", ".join(lacking)}; run "make test-system" as root', pytrace=False)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _without_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _without_skip((yield))


def _without_skip(report):
    if report.skipped:
        reason = vars(report).pop("wasxfail", None) or report.longrepr
        report.outcome, report.longrepr = "failed", f"a skip or an expected failure counts as a failure here: {reason}"
    return report
