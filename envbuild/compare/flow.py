"""`envbuild compare` from end to end: run what has to run, and decide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from envbuild.compare.judge import trouble_with
from envbuild.compare.model import Comparison, Coverage
from envbuild.compare.recording import RecordedRun, Recording
from envbuild.compare.runs import Limits, Replay, Runner, limits_of
from envbuild.compare.targets import PlaceOptions, Target
from envbuild.compare.verdict import Criteria, FurtherRuns, decide, decide_by_replay
from envbuild.workspace import Workspace


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    failures: Sequence[tuple[RecordedRun, Target | None]]  # the runs that went wrong and said something, and where


def compare(
    workspace: Workspace,
    a: Recording | Target,
    b: Recording | Target,
    command: Sequence[str],
    places: PlaceOptions,
    limits: Limits,
    criteria: Criteria,
) -> Compared:
    if isinstance(a, Recording) and not criteria.results:
        criteria = replace(criteria, results=a.results)
    with workspace.cache.scratch() as scratch:
        first, second = (
            side
            if isinstance(side, Recording)
            else Runner(places.open(workspace, side), command, criteria.results, scratch, workspace.progress)
            for side in (a, b)
        )
        recording = first if isinstance(first, Recording) else first.plain(limits, "record", data=True)
        if isinstance(second, Recording):
            run, comparison = second.run, decide(recording, second.run, criteria)
        else:
            run, comparison = against(recording, second, criteria)
    sides = [(each, None if isinstance(side, Recording) else side) for each, side in ((recording.run, a), (run, b))]
    failed = [(run, target) for run, target in sides if run.code or (not run.parts and trouble_with(run))]
    return Compared(comparison, [(run, target) for run, target in failed if run.output])


def against(recording: Recording, b: Runner, criteria: Criteria) -> tuple[RecordedRun, Comparison]:
    """B's run, and the verdict."""
    if recording.run.code and not recording.run.of("call"):
        unstarted = RecordedRun(b.place.name, (), 0)
        return unstarted, replace(decide_by_replay(recording, Replay(unstarted), criteria), coverage=Coverage())
    if not recording.run.parts:
        replay = b.replay(recording)
        return replay.free or replay.own, decide_by_replay(recording, replay, criteria)
    limits = limits_of(recording)
    run = b.plain(limits).run
    further = FurtherRuns(lambda: b.plain(limits, "run again, for the noise,").run, lambda: b.replay(recording))
    return run, decide(recording, run, criteria, further)
