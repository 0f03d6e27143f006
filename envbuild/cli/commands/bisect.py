from pathlib import Path
from typing import TYPE_CHECKING

import click

from envbuild.cli import options, recorder_options
from envbuild.cli.printing import echo, print_json

if TYPE_CHECKING:
    from envbuild.pipeline.options import Building, ContainerOptions


@click.command("bisect")
@click.argument("good", type=click.Path(path_type=Path))
@click.argument("bad", type=click.Path(path_type=Path))
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--package", metavar="NAME", help="The package to search. Default: torch, or the one that differs.")
@recorder_options.results
@recorder_options.tolerance
@click.option("--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="A longer run is bad.")
@click.option("--keep", is_flag=True, help="Leave each release's image in the engine.")
@options.container
@options.building_with(options.force, options.engine, options.builder)
@options.as_json
def command(
    good: Path,
    bad: Path,
    words: tuple[str, ...],
    package: str | None,
    results: tuple[str, ...],
    tolerance: float | None,
    timeout: float | None,
    keep: bool,
    container: "ContainerOptions",
    building: "Building",
    as_json: bool,
) -> int:
    """Find the first release of a package at which a command fails, or its results change.

    The command runs as under "envbuild compare": it must succeed in the profile GOOD, and in BAD fail or give other
    results. The releases between them get GOOD's other packages. Exit code 125 skips a release.
    """
    from dataclasses import replace

    from envbuild.cli.show.causes import causes_json, show_causes
    from envbuild.cli.show.moves import bisection_json, bisection_lines
    from envbuild.cli.terminal import open_workspace
    from envbuild.compare.bisect import Bisector
    from envbuild.compare.verdict import Criteria
    from envbuild.profile.reader import read_profile

    profiles = read_profile(good), read_profile(bad)
    with open_workspace(building) as workspace:
        bisector = Bisector(workspace, words, container, Criteria(results, tolerance), timeout, keep)
        bisection = bisector.run(*profiles, package, force=building.force)
    # It failed on this machine, not on the profile's servers.
    trial, profile = bisection.first_bad, replace(profiles[0], servers=())
    if as_json:
        print_json(bisection_json(bisection) | {"causes": causes_json(trial.output, profile, trial.stack)})
    else:
        echo("\n".join(bisection_lines(bisection)))
        show_causes([trial.output], profile, trial.stack)
    return 1 if bisection.skipped else 0
