"""Compares two texts: words exactly, and numbers within the tolerance and the digits that were printed."""

import math
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from envbuild.compare.model import Difference
from envbuild.compare.results.evidence import CLOCK, Evidence, Parting
from envbuild.compare.results.occasion import NUMERIC_DATE, TIME, Occasion
from envbuild.compare.results.words import Line, Token

STEADY_DIGITS = 4  # no clock gives as many twice
ROUNDED_DIGITS = 3  # with fewer, one step of the last is no rounding
PRECISE_DIGITS = 6  # no noisy value gives as many twice
UNLIKELY = 1000  # an error this much smaller than the last digit hardly ever changes it
MOST_ALIGNED = 2000  # lines; aligning more takes minutes
SHOWN = 100
ABOUT_CODE = re.compile(r"`\w*[_.=(][\w.=()]*`")  # how a library speaks of its arguments
SENTENCE = 4  # words
FAILURE = re.compile(r"error|fail|skip|traceback|\bnan\b", re.IGNORECASE)
HIDDEN_TOKEN = re.compile(r"token\W{1,4}\*\*\*", re.IGNORECASE)
HIDDEN_QUERY = re.compile(r"://\S*\?\S*\*\*\*")
FORECAST = re.compile(r"\beta|remain|left|estimat|finish|until", re.IGNORECASE)  # of when the run will end
OFFSET = re.compile(r"0?0:\d\d:\d\d[.,]\d")  # a duration, or a place in a recording
PADDED = re.compile(r"0\d")
ADVICE = re.compile(r"warn|deprecat", re.IGNORECASE)


@dataclass
class TextMatcher:
    found: Evidence
    source: str  # such as "the output" or a file's name
    tolerance: float
    rounding: float  # the largest error that was seen in the calls of the two runs
    log: bool = False  # libraries write here too, so a line on one side only is no result
    file: bool = False
    any_order: bool = False  # several threads or processes write it
    one_rank: bool = True
    runs: tuple[Occasion, Occasion] = (Occasion(), Occasion())
    numbers: int = 0  # compared so far
    telling: int = 0  # of those, the ones that would hardly agree by chance
    skipped: int = 0  # times and paths that differ
    first_skipped: str = ""
    sentences: int = 0
    listed: int = 0  # fractions, and numbers in a list: no counters

    def compare(self, a: Sequence[Line], b: Sequence[Line]) -> None:
        if self.any_order and [line.text for line in a] != [line.text for line in b]:
            if (self.one_rank or (self.file and not self.log)) and _order(a) != _order(b):
                self._other_order()
            a, b = (sorted(side, key=_sorting) for side in (a, b))
        if _form(a) == _form(b):
            self._numbers(a, b)
            return
        forms = [line.form for line in a], [line.form for line in b]
        blocks = SequenceMatcher(None, *forms, autojunk=len(a) + len(b) > MOST_ALIGNED).get_opcodes()
        moved = {"insert", "delete"} <= {block[0] for block in blocks}
        common = set(forms[0]) & set(forms[1])
        for _, i, j, k, m in blocks:
            ours, theirs = a[i:j], b[k:m]
            if _form(ours) == _form(theirs):
                self._numbers(ours, theirs)
            elif self.log:
                self._log_lines(ours, theirs, common)
            elif ours and theirs:
                x, y = next(
                    ((x, y) for x, y in zip(ours, theirs, strict=False) if x.form != y.form), (ours[-1], theirs[-1])
                )
                self._other_words(x, y)
            else:
                self._alone("A" if ours else "B", ours or theirs, common, moved)

    def _other_order(self) -> None:
        """It is chance only if B's own runs differ in it too."""
        self.found.measure(topic := f"{CLOCK}of the order in {self.source}", math.inf)
        self.found.clocks[topic] = Parting(Difference("result", "", f"{self.source} has another order in B"))
        self.found.no_clocks.add(topic)

    def _log_lines(self, a: Sequence[Line], b: Sequence[Line], common: set[tuple[str, ...]]) -> None:
        a, b = ([line for line in side if not ABOUT_CODE.search(line.text)] for side in (a, b))
        for x in a[:SHOWN]:
            for y in b[:SHOWN]:
                alike, advice = _alike(x, y), bool(ADVICE.search(x.text + y.text))
                if alike and not advice:
                    self._other_words(x, y)
                elif alike or not advice:
                    self.found.doubt("log", f"{self.source} has {_quoted(y.text)} in B and {_quoted(x.text)} in A")
        openings = {form[:-1] for form in common if len(form) > 1}  # of messages that both sides log
        for side, lines in (("A", a), ("B", b)):
            for line in lines:
                if line.form in common and "#" in line.form:
                    self._alone(side, [line], common, False)
                elif FAILURE.search(line.text):
                    self.found.doubt("log", f"only {side} logs {_quoted(line.text)}")
                elif ADVICE.search(line.text):
                    self.found.note("advice", "warnings on one side only are not results")
                elif line.form in common or line.form[:-1] in openings or _has_fraction(line):
                    self.found.doubt("log", f"{side} logs {_quoted(line.text)} where the other side does not")
                else:
                    self.found.needs_results("log", f"only {side} logs {_quoted(line.text)}")

    def _alone(self, side: str, lines: Sequence[Line], common: set[tuple[str, ...]], moved: bool) -> None:
        results = [line for line in lines if line.form in common or any(t.kind == "number" for t in line.tokens)]
        message = f"{self.source} has {_quoted((results or lines)[0].text)} only in {side}"
        if results or moved:
            self.found.part(f"the lines of {self.source}", Difference("result", "", message))
        else:
            self.found.doubt(f"the lines of {self.source}", message)

    def _other_words(self, a: Line, b: Line) -> None:
        start = max(0, len(posixpath.commonprefix([a.text, b.text])) - SHOWN // 2)
        message = f"{self.source} has {_quoted(b.text, start)} in B and {_quoted(a.text, start)} in A"
        self.found.part(f"the lines of {self.source}", Difference("result", "", message))

    def _numbers(self, a: Sequence[Line], b: Sequence[Line]) -> None:
        for ours, other in zip(a, b, strict=True) if len(a) == len(b) else ():
            if ours.form == other.form and not self.log:
                self._layout(ours, other)
        theirs = (token for line in b for token in line.tokens)
        in_tensor = False  # the journal has all of a printed tensor
        for line in a:
            scale, label, listed = _scale(line.tokens), "", "]" in line.form
            self.sentences += sum(part.isalpha() for part in line.form) >= SENTENCE
            for at, x in enumerate(line.tokens):
                y = next(theirs)
                if "number" in (x.kind, y.kind):
                    self.telling += "." in x.text and _digits(x) >= STEADY_DIGITS
                    self.listed += listed or "." in x.text
                    self._value(
                        x, y, f'"{label}" in {self.source}' if label else f"the numbers in {self.source}", scale
                    )
                elif x.kind != "word":
                    self._clock(x, y, f"{CLOCK}{at} of {hash(line.form)} in {self.source}")
                elif x.text.lower() == "nan":
                    self.found.doubt("nan", f"{self.source} has NaN on both sides: {_quoted(line.text)}")
                elif x.text[0].isalpha():
                    label = x.text
                in_tensor = x.text == "tensor" or (in_tensor and x.text != ")")
                if x.text == "..." and not in_tensor and (listed or _is_row_of_dots(line)):
                    self.found.doubt("elided", f"{self.source} shows only a part of an array; save the whole to a file")
            if HIDDEN_TOKEN.search(line.text) or (HIDDEN_QUERY.search(line.text) and not self.log):
                self.found.doubt("hidden", f"a value was hidden as a secret, and not compared: {_quoted(line.text)}")

    def _layout(self, a: Line, b: Line) -> None:
        if a.spaced and b.spaced and a.spaced != b.spaced:
            self.found.doubt("spaces", f"{self.source} has other spaces in B: {_quoted(b.spaced)}")
        if a.blanks != b.blanks and not self.any_order:
            self.found.doubt("blanks", f"{self.source} has other empty lines in B, before {_quoted(b.text)}")

    def _message(self, x: Token, y: Token) -> str:
        return f"{self.source} has {y.text} in B and {x.text} in A, in {_quoted(x.line, x.line.find(x.text) - 40)}"

    def _clock(self, x: Token, y: Token, topic: str) -> None:
        if x.text == y.text:
            return
        self.found.measure(topic, math.inf)
        message = self._message(x, y)
        unlike = [not _may_be_a_clock(token, run) for token, run in zip((x, y), self.runs, strict=True)]
        if any(unlike) and x.kind == "stamp" and not TIME.search(x.text) and not self.log:
            if all(unlike) and NUMERIC_DATE.match(x.text):
                self.found.part(topic, Difference("result", "", message))
            else:
                self.found.doubt(topic, f"{message}, which is not the day of the run")
            return
        self.skipped += 1
        self.first_skipped = self.first_skipped or message
        sure = _is_result_if_steady(x, y)
        is_data = x.kind != "path" or self.source.endswith((".csv", ".tsv", ".jsonl", ".txt"))
        suspect = x.kind == "name" or (self.file and is_data) or OFFSET.match(x.text)
        if sure or any(unlike) or _in_one_tree(x, y) or (suspect and not self.log):
            self.found.clocks.setdefault(topic, Parting(Difference("result", "", message), firm=sure))
        if (all(unlike) or x.kind == "name") and not self.log:
            self.found.no_clocks.add(topic)

    def _value(self, x: Token, y: Token, topic: str, scale: float) -> None:
        self.numbers += 1
        if x.text != y.text and Decimal(x.text) != Decimal(y.text):
            self.found.varied.add((topic, self.numbers))
            self._number(x, y, topic, scale, self._message(x, y))
        elif x.text != y.text and self.file and not self.log and any(PADDED.match(each.text) for each in (x, y)):
            self.found.doubt("zeros", self._message(x, y))  # an id that was read as a number

    def _number(self, x: Token, y: Token, topic: str, scale: float, message: str) -> None:
        a, b = float(x.text), float(y.text)
        counts = all(token.text.lstrip("+-").isdigit() for token in (x, y))
        if counts or not math.isfinite(a - b) or all(value.is_integer() and abs(value) < 2**24 for value in (a, b)):
            self.found.part(topic, Difference("result", "", message))
            return
        distance, size = abs(a - b), max(abs(a), abs(b), scale) or 1
        self.found.lean(topic, [(a, (b - a) / size)])
        coarse, fine = sorted((int(Decimal(token.text).as_tuple().exponent) for token in (x, y)), reverse=True)
        last_digit = coarse == fine <= -ROUNDED_DIGITS and distance <= 1.001 * 10.0**fine
        if distance <= self.tolerance * size:
            self.found.measure(topic, distance / size)
        elif last_digit and distance <= UNLIKELY * self.rounding * size:
            return
        elif last_digit and max(_digits(x), _digits(y)) >= ROUNDED_DIGITS:
            self.found.doubt(topic, message + ", which may be rounding; print more digits")
        else:
            difference = Difference("result", "", message, distance, distance / size, self.tolerance)
            self.found.part(topic, difference)
            if _digits(y) >= PRECISE_DIGITS:
                self.found.precise[topic, self.numbers] = Parting(difference)


def _may_be_a_clock(token: Token, run: Occasion) -> bool:
    if FORECAST.search(token.line):
        return True
    if token.kind == "stamp":
        return run.may_have_read(token.text)
    return token.kind != "seconds" or run.may_have_taken(float(token.text))


def _is_result_if_steady(a: Token, b: Token) -> bool:
    """One of several files, or a value that would not come twice from a clock."""
    if a.kind == "path":
        first, second = PurePosixPath(a.text), PurePosixPath(b.text)
        alike = (first.parts[1], first.suffix) == (second.parts[1], second.suffix)
        return alike and bool(first.suffix) and first.name != second.name
    return a.kind == "measure" or (a.kind in ("clock", "seconds") and max(_digits(a), _digits(b)) >= STEADY_DIGITS)


def _in_one_tree(a: Token, b: Token) -> bool:
    """Two paths below the same folders are a choice among data, not two machines' homes."""
    first, second = (PurePosixPath(token.text).parts for token in (a, b))
    return a.kind == "path" and first[:3] == second[:3] and not {"bin", "lib"} & set(first)


def _has_fraction(line: Line) -> bool:
    return any(token.kind == "number" and "." in token.text.rstrip(".") for token in line.tokens)


def _is_row_of_dots(line: Line) -> bool:
    return len(line.form) > 1 and set(line.form) <= {"...", ".", ","}


def _form(lines: Iterable[Line]) -> list[str]:
    """Across lines, since libraries break a long one in different places."""
    return [part for line in lines for part in line.form]


def _sorting(line: Line) -> tuple[tuple[str, ...], list[float]]:
    return line.form, [float(token.text) for token in line.tokens if token.kind == "number"]


def _order(lines: Sequence[Line]) -> list[int]:
    return sorted(range(len(lines)), key=lambda at: _sorting(lines[at]))


def _alike(a: Line, b: Line) -> bool:
    """The same message with another value: they start alike, or have most of their words in common."""
    first, second = ([part for part in line.form if part[0].isalpha()] for line in (a, b))
    same = sum(x == y for x, y in zip(first, second, strict=False))
    return first[:3] == second[:3] or (len(first) == len(second) and 2 * same >= len(first))


def _scale(tokens: Sequence[Token]) -> float:
    """In a list of numbers, one that is near zero has the rounding of its neighbours."""
    sizes = sorted(abs(float(token.text)) for token in tokens if token.kind == "number" and "." in token.text)
    return min(sizes[len(sizes) // 2], 1.0) if len(sizes) >= 4 and any(token.text in "[]" for token in tokens) else 0.0


def _digits(token: Token) -> int:
    return len(token.text.lower().partition("e")[0].replace(".", "").strip("+-0"))


def _quoted(text: str, start: int = 0) -> str:
    start = max(0, start) if len(text) > SHOWN else 0
    return '"' + "..." * bool(start) + text[start : start + SHOWN] + "..." * (len(text) > start + SHOWN) + '"'
