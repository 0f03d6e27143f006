"""Compares the files that two runs wrote."""

import json
import math
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import PurePosixPath

from envbuild.compare.model import Difference
from envbuild.compare.recording import RecordedRun
from envbuild.compare.results.evidence import Evidence
from envbuild.compare.results.occasion import Occasion
from envbuild.compare.results.text import TextMatcher
from envbuild.compare.results.values import fit, gap, has_nan, is_readable, signed_errors, unpacked
from envbuild.compare.results.words import read_lines
from envbuild.compare.tolerance import Tolerances
from envbuild.guest.recorder.frames import FILES, Frame

STAMP = re.compile(r"(?<![\d.])(?:20[1-9]\d[-_]?[01]\d[-_]?[0-3]\d|1\d{9}|[A-Z][a-z]{2}\d\d_\d\d-)[\dT_:.-]*|tmp\w+")
MOST_TIED = 3  # an encoder's and a decoder's embedding, and the head


def index(run: RecordedRun, kind: str = "file") -> list[Frame]:
    return [frame for frame in map(json.loads, run.lines(FILES)) if frame["kind"] == kind]


def view_of(run: RecordedRun) -> Frame:
    """Early recordings of format 2 have only its `shared`."""
    return next(iter(index(run, "view")), {})


def occasion_of(run: RecordedRun) -> Occasion:
    view = view_of(run)
    return Occasion(view.get("times"), view.get("host", ""))


def compare_removed(a: Frame, b: Frame, found: Evidence) -> None:
    if "removed" not in a or "removed" not in b:
        found.unseen["removed"] = "removed files and TensorBoard's scalars, which a recording lacks"
        return
    for side, ours, theirs in (("A", a, b), ("B", b, a)):
        for name in sorted(set(ours["removed"]) - set(theirs["removed"]))[:1]:
            found.part("the removed files", Difference("result", "", f"only {side} removes {name}"))


def is_named(file: Frame, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").rstrip("/")
    return any(fnmatch(file["name"], form) for form in (pattern, f"{pattern}/*", f"*/{pattern}"))


def paired(a: Sequence[Frame], b: Sequence[Frame]) -> list[tuple[Frame | None, Frame | None]]:
    """By name, and then by the kind of name, since a run's folder or file is often called after the time."""
    keys: list[Callable[[str], str]] = [
        str,
        lambda name: re.sub(r"\d+", "#", name),
        lambda name: PurePosixPath(name).suffix,
    ]
    left, right = list(a), list(b)
    pairs: list[tuple[Frame | None, Frame | None]] = []
    for key in keys:
        waiting: dict[str, list[Frame]] = {}
        for file in reversed(right):
            waiting.setdefault(key(file["name"]), []).append(file)
        found = [(file, others.pop() if (others := waiting.get(key(file["name"]))) else None) for file in left]
        pairs += [pair for pair in found if pair[1]]
        left = [file for file, other in found if not other]
        right = [file for others in waiting.values() for file in reversed(others)]
    return [*pairs, *((file, None) for file in left), *((None, file) for file in right)]


def compare_file(
    runs: tuple[RecordedRun, RecordedRun], a: Frame | None, b: Frame | None, text: TextMatcher, tolerances: Tolerances
) -> bool:
    """Returns whether it holds values that would hardly agree by chance."""
    found, name = text.found, text.source
    if not a or not b:
        message = f"only {'A' if a else 'B'} writes {name}"
        if name.startswith(("/", "../")):
            found.doubt(name, message + ", outside the working folder, where the other side may have read it")
        else:
            found.part(name, Difference("result", "", message))
        return False
    if a["name"] != b["name"]:
        names = (run.without_host(file["name"]) for run, file in zip(text.runs, (a, b), strict=True))
        stamped = len({STAMP.sub("", each) for each in names}) == 1
        (found.note if stamped else found.doubt)("file names", f"A's {name} was compared with B's {b['name']}")
    if not (a["read"] and b["read"] and all(map(is_readable, (*a["tensors"], *b["tensors"])))):
        if a.get("link") and b.get("link"):
            if STAMP.sub("", a["sha256"]) != STAMP.sub("", b["sha256"]):
                message = f"{name} leads to {b['sha256']} in B and to {a['sha256']} in A"
                found.part(name, Difference("result", "", message))
        elif a["sha256"] != b["sha256"]:
            found.doubt(
                name, f"{name} has other bytes in B, in a format that cannot be read; --result names what matters"
            )
        return False
    text.file, text.log = True, name.endswith(".log")
    lines = [
        [*map(where.without_host, run.lines(file["text"]))]
        for run, where, file in zip(runs, text.runs, (a, b), strict=True)
    ]
    _compare_traits(a, b, lines, found)
    a, b = _scalars_as_text(a, lines[0], lines[1]), _scalars_as_text(b, lines[1], lines[0])
    text.compare(
        *map(read_lines, _shared_keys(lines, name, found) if a["tensors"] or name.endswith(".json") else lines)
    )
    _compare_tensors(a, b, found, tolerances, text.tolerance)
    return bool(a["tensors"])


def _compare_traits(a: Frame, b: Frame, lines: list[list[str]], found: Evidence) -> None:
    """They change with a library's release too, so they leave the verdict open."""
    ours, theirs = (
        {
            key: value.strip()
            for key, _, value in (line.partition(": ") for line in side)
            if key in other.get("traits", ())
        }
        | file.get("traits", {})
        for file, other, side in zip((a, b), (b, a), lines, strict=True)
    )
    for key in (key for key in ours if theirs.get(key, ours[key]) != ours[key]):
        x, y = (set(side[key].split("; ")) for side in (ours, theirs))
        shown = [" ".join(sorted(only))[:100] or "nothing" for only in (y - x, x - y)]
        found.doubt(a["name"] + " traits", f"in {a['name']}, {key.strip('. ')} is {shown[0]} in B and {shown[1]} in A")


def _scalars_as_text(file: Frame, lines: list[str], other: list[str]) -> Frame:
    """Moves to `lines` each tensor that is a plain number on the other side, as an optimizer's step was."""
    keys = {line.partition(": ")[0] for line in other}
    scalars = [each for each in file["tensors"] if each["path"] in keys and not each["shape"]]
    for scalar in scalars:
        place = next((at for at, line in enumerate(other) if line.startswith(scalar["path"] + ": ")), 0)
        lines.insert(place, f"{scalar['path']}: {unpacked(scalar['values'])[0]}")
    return file | {"tensors": [each for each in file["tensors"] if each not in scalars]}


def _shared_keys(sides: list[list[str]], name: str, found: Evidence) -> list[list[str]]:
    """A library's upgrade adds keys to its configuration, and renames some. A longer list is no such key."""
    ours, theirs = (dict(line.rstrip("\n").partition(": ")[::2] for line in lines) for lines in sides)
    lone = {key for key in ours.keys() ^ theirs.keys() if "[" not in key}
    renamed = {theirs[key] for key in lone & theirs.keys()}
    lost = {key for key in lone & ours.keys() if ours[key] not in renamed}
    if lone:
        report = found.note if "config" in PurePosixPath(name).name and not lost else found.doubt
        report(name + " keys", f"{name} has {min(lost or lone)} on one side only")
    return [[line for line in lines if line.rstrip("\n").partition(": ")[0] not in lone] for lines in sides]


def gaps(a: Frame, b: Frame) -> dict[str, float]:
    """Of the tensors that have the same name, by topic."""
    theirs = {tensor["path"]: tensor for tensor in b["tensors"] if is_readable(tensor)}
    ours = (tensor for tensor in a["tensors"] if tensor["path"] in theirs and is_readable(tensor))
    return {f"{x['path'] or 'the tensor'} in {a['name']}": gap(x, theirs[x["path"]]) for x in ours}


def _compare_tensors(a: Frame, b: Frame, found: Evidence, tolerances: Tolerances, least: float) -> None:
    name, result = a["name"], fit(a["tensors"], b["tensors"], tolerances, least)
    found.measure(name, result.gap)
    for topic, error in gaps(a, b).items():
        found.measure(topic, error if error <= least else 0.0)
    theirs = {tensor["path"]: tensor for tensor in b["tensors"]}
    for tensor in (tensor for tensor in a["tensors"] if tensor["path"] in theirs):
        found.lean(f"{tensor['path'] or 'the tensor'} in {name}", signed_errors([tensor], [theirs[tensor["path"]]]))
        if tensor.get("dtype") != (dtype := theirs[tensor["path"]].get("dtype")):
            found.doubt(f"{name} dtype", f"{name} holds {dtype} in B where A has {tensor.get('dtype')}")
    if mismatch := result.mismatch:
        message = f"in {name}, {mismatch.path or 'the tensor'} {mismatch.words}"
        found.part(f"{mismatch.path or 'the tensor'} in {name}", Difference("result", "", message, *mismatch.figures))
        for topic, error in gaps(a, b).items():  # each has its own noise
            if (mismatch.tolerance or least) < error < math.inf:
                found.part(
                    topic, Difference("result", "", f"{topic} differs (relative {error:.1e})", None, error, least)
                )
        return
    for path in [*result.moved, *filter(None, [result.shortened])][:1]:
        found.doubt(name, f"{name} holds {path or 'its tensor'} in another place or shape in B")
    for side, only, other in (("A", result.only[0], b), ("B", result.only[1], a)):
        for tensor in only:
            if len(only) <= MOST_TIED and any(gap(tensor, each) <= least for each in other["tensors"]):
                found.note("tied", f"in {side}, {name} holds {tensor['path']} twice, as with tied weights")
            else:
                found.doubt(name, f"{name} holds {tensor['path']} only in {side}")
    if any(map(has_nan, a["tensors"])):
        found.doubt("nan", f"{name} has NaN on both sides")
