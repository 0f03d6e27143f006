"""Presents what a command did for each image: a small table, or the JSON document."""

import os
import shlex
from collections.abc import Iterator, Sequence
from textwrap import indent

import click

from envbuild.cli.printing import echo, print_json
from envbuild.cli.reports import Reports
from envbuild.cli.show.assessment import advice_lines
from envbuild.cli.show.causes import causes_json, show_causes
from envbuild.cli.tables import table
from envbuild.errors import EnvbuildError
from envbuild.files import human_size
from envbuild.pipeline.outcome import Outcome, exit_code
from envbuild.pipeline.plan import CheckRefusedError
from envbuild.testing.results import EMULATED_CPU, ServerRun, TestResult, by_server, nothing_proved
from envbuild.text import printable

COLOURS = {"passed": "green", "checked": "cyan", "failed": "red", "expected-failure": "yellow"}
LINES_OF_OUTPUT = 25


def present(
    outcomes: Sequence[Outcome], as_json: bool, reports: Reports | None = None, next_command: Sequence[object] = ()
) -> int:
    """Returns the exit code. `next_command` is shown after a success."""
    if os.environ.get("ENVBUILD_TRACEBACK"):
        for outcome in outcomes:
            if outcome.error and not outcome.left_out:
                raise outcome.error
    code = exit_code(outcomes)
    report = document(outcomes)
    if reports:
        reports.write(outcomes, report)
    if as_json:
        print_json(report)
    else:
        for outcome in outcomes:
            _show_image(outcome)
        if next_command and not code:
            echo(f"\nNext: envbuild {shlex.join(map(str, next_command))}")
    for outcome in outcomes:
        _show_trouble(outcome, named=len(outcomes) > 1)
    return code


def withdraw(reports: Reports) -> None:
    """For a command's start. If it stops early or is killed, an earlier run's report must not speak for it."""
    outcomes = [Outcome("envbuild", error=EnvbuildError("the command did not finish; see its output"))]
    reports.overwrite(outcomes, document(outcomes))


def present_published(outcomes: Sequence[Outcome], as_json: bool, reports: Reports) -> int:
    code = present(outcomes, as_json, reports)
    published = [outcome for outcome in outcomes if outcome.digest_reference]
    if published and not as_json:
        echo()
        for outcome in published:
            echo("\n  ".join(_published_lines(outcome)))
        if staged := [str(outcome.reference) for outcome in published if outcome.staged]:
            echo(f"\nNext, on a GPU runner: envbuild promote {' '.join(staged)} --require-gpu")
    return code


def _published_lines(outcome: Outcome) -> Iterator[str]:
    emulated = " under emulation" if any(test.device == EMULATED_CPU for test in outcome.tests) else ""
    yield f"{outcome.name}: {'staged' if outcome.staged else 'published'}, {outcome.level}{emulated}"
    yield f"tags: {', '.join(outcome.tags or ())}"
    yield str(outcome.digest_reference)
    if outcome.index_reference:
        yield f"in the index {outcome.index_reference}"
    if outcome.awaits:
        yield f"the shared tags await {' and '.join(outcome.awaits)}"


def left_out_json(outcomes: Sequence[Outcome]) -> list[dict[str, str]]:
    return [{"name": outcome.name, "reason": str(outcome.error)} for outcome in outcomes if outcome.left_out]


def document(outcomes: Sequence[Outcome]) -> dict[str, object]:
    return {
        "version": 1,
        "images": [
            {
                "name": outcome.name,
                "reference": outcome.reference,
                "digest": outcome.digest,
                "size": outcome.size,
                "verdict": outcome.verdict,
                "tests": [test.document for test in outcome.tests],
                "error": outcome.error and str(outcome.error),
                "causes": [cause for text in _failures(outcome) for cause in causes_json(text, outcome.profile)],
                **outcome.details,
            }
            for outcome in outcomes
            if not outcome.left_out
        ],
        "left_out": left_out_json(outcomes),
    }


def _failures(outcome: Outcome) -> list[str]:
    """What each failed test, and a failed step's program, printed."""
    details = [test.detail for test in outcome.tests if test.failed]
    error = None if outcome.left_out else outcome.error
    printed = [f"{error}\n{error.output}"] if error and (error.output or "depends on" in str(error)) else []
    return list(dict.fromkeys(text for text in [*details, *printed] if text))


def _show_image(outcome: Outcome) -> None:
    if not (outcome.reference or outcome.servers):
        return
    title = click.style(outcome.reference or outcome.name, bold=True)
    echo("\n" + title + (f"  {human_size(outcome.size)}" if outcome.size else ""))
    if outcome.digest:
        echo(f"  {outcome.digest}")
    rows = [(test.name, test.device, _status(test), test.summary) for test in outcome.tests]
    for line in _table_of_servers(outcome.tests, outcome.servers) if outcome.servers else table(rows):
        echo(f"  {line}")
    if outcome.tests and outcome.verdict == "not tested":
        echo(f"  not tested: {nothing_proved(outcome.tests)}")


def _table_of_servers(tests: Sequence[TestResult], servers: Sequence[ServerRun]) -> list[str]:
    rows = [("", "", *(server.target for server in servers))]
    for row, cells in by_server(tests).items():
        rows.append((*row, *(_status(cells.get(server.target)) for server in servers)))
    notes = [
        (each.target, "no results" if each.error else each.verdict, printable(each.description)) for each in servers
    ]
    return [*table(rows), "", *table(notes)] if tests else table(notes)


def _status(test: TestResult | None) -> str:
    return click.style(test.status, fg=COLOURS.get(test.status)) if test else "-"


def _show_trouble(outcome: Outcome, *, named: bool) -> None:
    for test in outcome.tests:
        # A table of servers has no room for the first line.
        if test.failed and (output := test.detail.splitlines()[0 if test.server else 1 :]):
            echo(f"\n{outcome.name}: {test.name} failed on {test.place}:", err=True)
            echo(indent("\n".join(output[-LINES_OF_OUTPUT:]), "  "), err=True)
    if outcome.error:
        label = "left out" if outcome.left_out else "error"
        echo(f"{label}: {outcome.name + ': ' if named else ''}{outcome.error}", err=True)
    if isinstance(outcome.error, CheckRefusedError) and not outcome.left_out:
        echo("\n".join(advice_lines(outcome.error.profile, outcome.error.assessment)), err=True)
    show_causes(_failures(outcome), outcome.profile)
