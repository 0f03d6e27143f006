"""Presents what `adopt` did: the image, what of the project was tested, and what stands in the way."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from envbuild.adopt.departures import DEPARTS
from envbuild.adopt.draft import RUN
from envbuild.adopt.entry_points import module_name
from envbuild.adopt.flow import Adoption
from envbuild.adopt.repairs import Repair
from envbuild.cli.printing import echo, print_json
from envbuild.cli.reports import Reports
from envbuild.cli.show.outcomes import document, present
from envbuild.text import printable

SHOWN = 8


def present_adoption(adoption: Adoption, as_json: bool, reports: Reports) -> int:
    report = document([adoption.outcome]) | {"adopted": _json(adoption)}
    reports.write([adoption.outcome], report)
    if as_json:
        print_json(report)
    else:
        present([adoption.outcome], as_json=False)
    echo("\n".join(map(printable, ["", *_lines(adoption)])), err=as_json)
    return adoption.outcome.exit_code


def _json(adoption: Adoption) -> dict[str, object]:
    def changes(repairs: Sequence[Repair]) -> list[dict[str, object]]:
        return [{"edits": list(map(asdict, repair.edits)), "why": repair.why} for repair in repairs]

    return {
        "profile": str(adoption.path),
        "changes": changes(adoption.changes),
        "taken_back": changes(adoption.taken_back),
        "departures": adoption.departures,
        "imported": adoption.imported,
        "lacking_names": [{"name": each.name, "file": each.file, "line": each.line} for each in adoption.lacking],
        "untested": adoption.untested,
        "unknown_modules": adoption.unknown,
        "offer": adoption.offer and asdict(adoption.offer),
    }


def _lines(adoption: Adoption) -> Iterator[str]:
    path = shlex.quote(str(adoption.path))
    scripts = [name for name in adoption.imported if name.endswith(".py")]
    if modules := [name for name in adoption.imported if name not in scripts]:
        yield f"Imported: {_some(modules)}"
    if scripts:
        yield f"Loaded, without starting their work: {_some(scripts)}"
    if adoption.imported and adoption.untested:
        yield f"Not tested: {_some(adoption.untested)}"
    if adoption.imported and not any(test.name == RUN for test in adoption.outcome.tests):
        yield 'No command of the project\'s was run; add one with --run "COMMAND".'
    yield from (f"Fails if it is reached: {each}, and {each.error}" for each in adoption.lacking[:SHOWN])
    if more := adoption.lacking[SHOWN:]:
        yield f"So would {len(more)} more, which --json lists."
    yield from (f"{DEPARTS}{departure}" for departure in adoption.departures)
    for failure in adoption.failures:
        what = f"{_some(failure.subjects)}: {failure.headline}" if failure.subjects else failure.output.split("\n")[0]
        yield f"In the way: {what}"
    for module in adoption.unknown:
        yield f"No package was installed for {module}. Add the one that holds it to packages:, if there is one."
    if offer := adoption.offer:
        yield f"{adoption.outcome.resolved} cannot run on {offer.server}:"
        yield from (f"  {obstacle}" for obstacle in offer.obstacles)
        if offer.stack:
            yield f"The oldest stack that can is {offer.stack}. To move there, and check that the results stay:"
        else:
            yield "No build in the catalog can."
        yield from (f"  {command}" for command in offer.commands)
    if adoption.failures:
        yield f"Edit {path}, and run adopt again to go on from it."
    elif not adoption.outcome.exit_code:
        yield f"Next: envbuild run {path} -- {shlex.join(python_command(scripts))}"


def python_command(scripts: Sequence[str]) -> list[str]:
    """Starts the first script. A package's `__main__.py` imports relatively, so it takes -m."""
    if scripts and scripts[0].endswith("/__main__.py"):
        return ["python", "-m", module_name(scripts[0]).removesuffix(".__main__")]
    return ["python", *scripts[:1]]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:SHOWN]) + (f" and {len(names) - SHOWN} more" if len(names) > SHOWN else "")
