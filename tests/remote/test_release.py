"""What a real registry is told of a run on two targets. Their answers are made up, since no GPU is at hand."""

from dataclasses import replace

import pytest

from envbuild.cache import Cache
from envbuild.errors import InputError
from envbuild.oci.reference import parse_reference
from envbuild.pipeline import testing
from envbuild.pipeline.outcome import Outcome
from envbuild.progress import Progress
from envbuild.publish import release
from envbuild.publish.record import Record, history
from envbuild.publish.tags import Identity
from envbuild.registry.push import Pusher
from envbuild.registry.repository import Repository
from envbuild.remote import sites
from envbuild.remote.target import parse_target
from envbuild.stack import Stack
from envbuild.testing.results import ServerRun, TestResult, verdict
from envbuild.workspace import Workspace

ON_GPU = TestResult("one", "cuda:0 (T4)", "passed", "")


@pytest.fixture
def publish(push, tmp_path, monkeypatch):
    """Takes each target's one result, or its error. Gives the new record, if any, and those in the registry."""

    def answer(name, given):
        if isinstance(given, Exception):
            return ServerRun(name, "failed", error=str(given)), [], given
        return ServerRun(name, verdict([given])), [replace(given, server=name)], None

    def publish(*given):
        names = ("ssh://a", "ssh://b")
        monkeypatch.setattr(sites, "side_by_side", lambda *_: list(map(answer, names, given)))
        reference = parse_reference(push(tmp_path.name))
        identity = Identity("p", Stack("3.11", "2.4.0", "12.1"), "amd64", "ab" * 32)
        draft, record = Record("p", reference.digest, identity, "untested", ("p",)), None
        with Workspace(Cache(tmp_path), Progress()) as workspace:
            repository = Repository(workspace.network, reference, push=True, plain_http=True)
            image = release.pull_digest(workspace, repository, reference.digest, "amd64")
            options = testing.Testing(on=list(map(parse_target, names)))
            with Pusher(repository, workspace.cache) as pusher, (outcome := Outcome("p")).catching():
                record = release.tested_record(workspace, options, pusher, draft, image, outcome)
            return record, list(filter(None, history(repository, reference.digest)))

    return publish


def test_gpu_tested_takes_a_gpu_of_every_target(publish):
    assert publish(ON_GPU, ON_GPU)[0].level == "gpu-tested"
    assert publish(ON_GPU, replace(ON_GPU, device="cpu"))[0].level == "tested"


def test_a_failure_is_recorded_although_another_target_was_mistyped(publish):
    record, (told,) = publish(replace(ON_GPU, status="failed"), InputError("no such partition"))
    assert record is None and told.failed and [test.server for test in told.tests] == ["ssh://a"]
