"""Presents a recording and a comparison: as a table, or as the JSON document."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from textwrap import indent

import click

from envbuild.cache import Cache
from envbuild.cli.printing import echo, print_json
from envbuild.cli.show.causes import causes_json, show_causes
from envbuild.cli.tables import table
from envbuild.compare.flow import Compared
from envbuild.compare.judge import limit_notes, side_of, trouble_with
from envbuild.compare.model import Comparison, Row, counted, figure
from envbuild.compare.recording import Recording
from envbuild.compare.results.files import index
from envbuild.compare.results.journals import events
from envbuild.compare.targets import Target
from envbuild.errors import VerdictError
from envbuild.files import human_size
from envbuild.profile.model import Profile
from envbuild.redaction import hide, hide_output
from envbuild.text import escaped, last_lines

COLOURS = {"same": "green", "different": "red", "missing": "red", "inherited": None, "not-called": None}
HEADINGS = ("module", "type", "result", "calls", "own error", "tolerance", "accumulated", "gradient")
ROWS = 20
DIFFERENCES = 5
LINES_OF_OUTPUT = 15


def show_recording(recording: Recording, target: Target, as_json: bool) -> int:
    run, calls = recording.run, recording.run.of("call")
    if (trouble := trouble_with(run)) and (run.code or run.of("error") or not run.parts):
        show_causes([run.output], _profile(target))
        kept = f"what came before is in {recording.path}" if calls else "no recording was written"
        raise VerdictError(f"{trouble}; {kept}")
    modules, passes = len({call["module"] for call in calls}), len(run.of("gradients"))
    size, notes = recording.path.stat().st_size, limit_notes(recording)
    kinds = Counter(event["kind"] for event in events(run)) if recording.path.is_file() else Counter()
    written = [file["name"] for file in index(run)] if recording.path.is_file() else []
    if as_json:
        counts = {"modules": modules, "calls": len(calls), "backward_passes": passes}
        counts |= {"processes": kinds["process"], "outermost_calls": kinds["call"], "steps": kinds["step"]}
        print_json(
            {
                "recording": str(recording.path),
                "size": size,
                **asdict(side_of(run)),
                **counts,
                "files": written,
                "notes": notes,
            }
        )
        return 0
    gradients = f", gradients of {passes} backward" if passes else ""
    _say(f"\n{recording.path}  {human_size(size)}", bold=True)
    _say(f"  {side_of(run)}")
    _say(f"  the output, {counted(len(written), 'file')}, {', '.join(counted(kinds[k], k) for k in ('call', 'step'))}")
    _say(f"  in detail: {counted(modules, 'module')} in {counted(len(calls), 'call')}{gradients}")
    if written:
        _say("  note: the command ran in a copy of the folder, and what it wrote, there or elsewhere, is not kept")
    for note in notes:
        _say(f"  note: {note}")
    _say(f"\nNext: envbuild {shlex.join(['compare', str(recording.path), 'PROFILE', '--', *recording.command])}")
    return 0


def show_comparison(compared: Compared, cache: Cache, *, as_json: bool, every_row: bool) -> int:
    comparison = compared.comparison
    failed = [(run, _profile(target)) for run, target in compared.failures]
    for run, profile in failed:
        echo(f"\nThe command's output in {run.place} ({cache.keep_log('compare', run.output)}):", err=True)
        echo(indent(last_lines(hide_output(run.output), LINES_OF_OUTPUT), "  "), err=True)
        show_causes([run.output], profile)
    if as_json:
        causes = [cause for run, profile in failed for cause in causes_json(run.output, profile)]
        print_json(document(comparison) | {"causes": causes})
    else:
        _show_text(comparison, every_row)
    return int(comparison.verdict != "same")


def document(comparison: Comparison) -> dict[str, object]:
    differences = [asdict(difference) for difference in comparison.differences]
    return {
        "verdict": comparison.verdict,
        "first_difference": differences[0] if differences else None,
        "summary": comparison.summary,
        "a": asdict(comparison.a),
        "b": asdict(comparison.b),
        "coverage": asdict(comparison.coverage),
        "differences": differences,
        "doubts": comparison.doubts,
        "notes": comparison.notes,
        "torch_changes": [
            {"torch": change.torch, "summary": change.summary, "source": change.source}
            for change in comparison.suspects
        ],
        "modules": [asdict(row) for row in comparison.rows],
    }


def _profile(target: Target | None) -> Profile | None:
    return target if isinstance(target, Profile) else None


def _show_text(comparison: Comparison, every_row: bool) -> None:
    _say(f"\nA  {comparison.a.place}: {comparison.a}\nB  {comparison.b.place}: {comparison.b}\n")
    rows = comparison.rows if every_row else _chosen(comparison.rows)
    if rows:
        _show_table(rows)
        if hidden := len(comparison.rows) - len(rows):
            _say(f"and {hidden} more; --all lists them", dim=True)
        _say("")
    others = [difference.message for difference in comparison.differences[1:]]
    if len(others) > DIFFERENCES:
        others[DIFFERENCES:] = [f"{len(others) - DIFFERENCES} more differences, which --html and --json list"]
    doubts = [doubt for doubt in comparison.doubts if doubt != comparison.summary]
    notes = [*comparison.notes, *(f"since torch {change.torch}, {change.summary}" for change in comparison.suspects)]
    coverage = ["; ".join([str(comparison.coverage), *comparison.coverage.limits])]
    for label, lines in (("compared", coverage), ("note", notes), ("not proved", doubts), ("also", others)):
        for line in lines:
            _say(f"{label}: {line}")
    if any(found.kind in ("weights", "inputs") and found.max_rel for found in comparison.differences[:1]):
        _say("note: if the script draws its weights or inputs at random, add --random-start")
    echo(click.style(f"{comparison.verdict}: ", fg=COLOURS.get(comparison.verdict, "yellow"), bold=True), nl=False)
    _say(comparison.summary)


def _chosen(rows: Sequence[Row]) -> list[Row]:
    """The first of those in trouble, then the largest errors, in their own order."""

    def interest(at: int) -> tuple[float, ...]:
        row = rows[at]
        if row.status in ("same", "inherited", "not-called"):
            return (2, -(row.max_rel or 0))
        return (row.status not in ("different", "missing"), 0)

    return [rows[at] for at in sorted(sorted(range(len(rows)), key=interest)[:ROWS])]


def _show_table(rows: Sequence[Row]) -> None:
    columns = len(HEADINGS) - all(row.gradient is None for row in rows)
    cells = [HEADINGS[:columns]]
    for row in rows:
        status = click.style(row.status, fg=COLOURS.get(row.status, "yellow"))
        figures = map(figure, (row.max_rel, row.tolerance, row.accumulated, row.gradient))
        cells.append((escaped(row.module), escaped(row.type), status, str(row.calls), *figures)[:columns])
    heading, *lines = table(cells, right=range(3, columns))
    echo("\n".join([click.style(heading, bold=True), *lines]))


def _say(text: str, *, bold: bool | None = None, dim: bool | None = None) -> None:
    """Names come from the user's model, or from someone else's recording."""
    lines = [escaped(line) for line in hide(text).split("\n")]
    echo(click.style("\n".join(lines), bold=bold, dim=dim))
