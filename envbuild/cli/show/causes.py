"""Presents the causes of an error: for `explain`, and unasked when another command meets a failure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

import click

from envbuild.cli.printing import echo
from envbuild.cli.tables import wrapped
from envbuild.explain.model import Cause
from envbuild.profile.model import Profile
from envbuild.stack import Stack

_COLOURS = {"certain": "red", "likely": "yellow"}
_ROLES = {"modified": "modified at", "saved": "saved at", "diverged": "came apart at"}

UNKNOWN = """\
No known cause is in this text. If something did fail, collect:
  - the whole output from its first warning on, run with CUDA_LAUNCH_BLOCKING=1
  - the machine's facts: add --here on that machine, or --snapshot with a file from "envbuild capture"
  - a run in a clean image: envbuild explain --profile PROFILE --run -- python SCRIPT"""


def _paragraph(label: str, text: str) -> list[str]:
    first = f"  {label:<10}" if label else "  "
    return wrapped(text, first, len(first), break_long_words=False)


def cause_lines(causes: Sequence[Cause]) -> Iterator[str]:
    for index, cause in enumerate(causes):
        if index:
            yield ""
        confidence = click.style(cause.confidence, fg=_COLOURS.get(cause.confidence))
        yield f"{click.style(cause.cause, bold=True)} ({confidence})"
        yield from _paragraph("", f"{cause.message}.")
        for place in cause.locations:
            inside = f" (in {place.inside})" if place.inside else ""
            yield f"  {_ROLES[place.role]} {place.file}:{place.line}{inside}"
            if place.code:
                yield f"      {place.code}"
        yield from _paragraph("evidence:", cause.evidence)
        yield from _paragraph("fix:", cause.fix + (":" if cause.snippet else "."))
        yield from (f"{'':14}{line}" for line in (cause.snippet or "").splitlines())
        for number, edit in enumerate(cause.edits):
            yield from _paragraph(" " if number else "profile:", str(edit))
        if cause.settle:
            yield f"  {'confirm:':<10}{cause.settle}"
        for gap in cause.unchecked:
            yield from _paragraph("unknown:", f"could not look up {gap}")
        yield from _paragraph("source:", cause.source)


def causes_json(text: str, profile: Profile | None = None, stack: Stack | None = None) -> list[dict[str, object]]:
    return [asdict(cause) for cause in _causes(text, profile, stack)]


def show_causes(texts: Iterable[str], profile: Profile | None = None, stack: Stack | None = None) -> None:
    """On stderr, each once; nothing where no cause is known."""
    causes = {(cause.cause, cause.message): cause for text in texts for cause in _causes(text, profile, stack)}
    if causes:
        echo("\n".join(["", *cause_lines(list(causes.values()))]), err=True)


def _causes(text: str, profile: Profile | None, stack: Stack | None) -> list[Cause]:
    from envbuild.cache import Cache
    from envbuild.explain.gather import causes_of
    from envbuild.progress import Progress
    from envbuild.workspace import Workspace

    command = click.get_current_context(silent=True)
    workspace = Workspace(Cache.default(), Progress(), offline=bool(command and command.params.get("offline")))
    with workspace.leftovers:
        return causes_of(workspace, text, profile, stack)
