"""Presents what `migrate` and `bisect` found."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import click

from envbuild.catalog.changes import Change
from envbuild.cli.show.assessment import assessment_json, assessment_lines
from envbuild.cli.tables import Rows, wrapping_table
from envbuild.compare.bisect import Bisection, Trial
from envbuild.compare.suspects import matching_changes
from envbuild.move.destination import Migrated


def _section(title: str, rows: Rows) -> list[str]:
    return [click.style(title, bold=True), *wrapping_table(rows), ""] if rows else []


def _change_json(change: Change) -> dict[str, object]:
    return {key: getattr(change, key) for key in ("torch", "summary", "advice", "silent", "source")}


def _change_rows(changes: Sequence[Change], *, sources: bool) -> list[tuple[str, str, str]]:
    return [
        (
            change.torch,
            "silent" if change.silent else "",
            f"{change.summary}. Fix: {change.advice}." + (f" Source: {change.source}" if sources else ""),
        )
        for change in changes
    ]


def migration_json(migrated: Migrated) -> dict[str, object]:
    migration = migrated.migration
    return {
        "from": asdict(migration.old),
        "to": asdict(migration.new),
        "differences": [asdict(row) for row in migration.differences],
        "moves": [asdict(move) for move in migration.moves],
        "not_carried": [{"name": name, "why": why} for name, why in migration.left],
        "behaviour_changes": [_change_json(change) for change in migration.changes],
        "conflict": migration.conflict,
        "check": assessment_json(migration.profile, migration.assessment),
        "path": migrated.path and str(migrated.path),
        "profile": migrated.text,
    }


def migration_lines(migrated: Migrated) -> Iterator[str]:
    migration = migrated.migration
    old, new = migrated.old_label, migrated.new_label
    rows = [(row.what, row.old, row.new, row.why) for row in migration.differences]
    yield from _section("What differs", [("", old, new, "why it matters"), *rows] if rows else [])
    if migration.old == migration.new:
        yield f"The stack stays: {migration.new}\n"
    yield from _section("What moves", [(move.name, move.old, f"-> {move.new}", move.why) for move in migration.moves])
    yield from _section("Not carried over", migration.left)
    title = f"Behaviour that changes from torch {migration.old.torch} to {migration.new.torch}"
    yield from _section(title, _change_rows(migration.changes, sources=False))
    yield from assessment_lines(migration.profile, migration.assessment)
    if migration.conflict:
        yield f"\nThe packages still conflict; edit the profile before building it:\n{migration.conflict}"


def _trial_json(trial: Trial, package: str) -> dict[str, object]:
    stack = (
        asdict(trial.stack)
        if trial.stack
        else {"python": None, "torch": trial.release if package == "torch" else None, "cuda": None}
    )
    return stack | {"release": trial.release, "result": trial.result, "detail": trial.detail}


def bisection_json(bisection: Bisection) -> dict[str, object]:
    matching = matching_changes(bisection)
    return {
        "package": bisection.package,
        "by_results": bisection.by_results,
        "first_bad": bisection.first_bad.release,
        "last_good": bisection.last_good.release,
        "skipped_between": bisection.skipped,
        "trials": [_trial_json(trial, bisection.package) for trial in bisection.trials],
        "behaviour_changes": [_change_json(each) | {"matches": each in matching} for each in bisection.changes],
    }


def bisection_lines(bisection: Bisection) -> Iterator[str]:
    good, bad, package = bisection.last_good, bisection.first_bad, bisection.package
    what = "release with other results" if bisection.by_results else "failing release"
    rows = []
    for trial in bisection.trials:
        detail = textwrap.shorten(trial.detail, 78, placeholder=" ...")
        rows.append(
            (f"{package} {trial.release}", f"Python {trial.stack.python}" if trial.stack else "", trial.result, detail)
        )
    yield from _section("Tried", rows)
    matching = matching_changes(bisection)
    yield from _section("Known changes that match the error", _change_rows(matching, sources=True))
    others = [change for change in bisection.changes if change not in matching]
    yield from _section(
        "Other known changes there" if matching else "Known changes there", _change_rows(others, sources=True)
    )
    if bisection.skipped:
        yield f"The first {what} is {bad.release} or one that was skipped: {', '.join(bisection.skipped)}"
        return
    yield click.style(f"First {what}: {package} {bad.release}", bold=True) + f" ({package} {good.release} passes)"
    if good.stack and bad.stack and good.stack.python_minor != bad.stack.python_minor:
        yield f"Python also goes from {good.stack.python} to {bad.stack.python} there, which may be the cause."
    if bad is bisection.trials[1]:
        yield "That is BAD itself, so its other packages and keys may be the cause too."
