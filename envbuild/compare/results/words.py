"""Reads printed text as words and numbers, without what says only when and where it was printed."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from envbuild.text import without_colours

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
NO_RESULT = re.compile(
    "|".join(
        [
            r"^.{0,200}\|[^|]*\| *[\d.]+\w?/[\d.]+\w? \[[^\]]*\]",  # tqdm
            r"^.{0,200}?\d\w* \[\d\d:\d\d[^\]]*(?:/s|s/\w+)[^\]]*\]",
            r"\[[=#>. -]*[=#]{2}[=#>. -]*\]|[█▏▎▍▌▋▊▉━]+|[-=*#_]{3,}",
            r"^(?:\[rank\d+\]:)?\[?[IWE]\d{3,4} [\d:.]+ +(?:\d+ )?\S+:\d+\]",  # the prefix of torch's own log
            r"^.{0,200}(?:\[Gloo\]|NCCL INFO).*",
            r"^\s*\([\w-]+\): (?:\d+ x )?[A-Z]\w*\(.*|^[A-Z]\w*\($|^\s*\)$",  # a printed model
            r"^(?:foreach|fused|capturable|differentiable): \w+$|^(?:maximize|decoupled_weight_decay): False$",
            r"(?i:\b(?:cuda|gpu|mps)[ ._]?(?:is[ _])?available\W+\w+|\b\d+ (?:thread|worker|core|gpu|cpu)s?\b)",
            r"\bat 0x[0-9a-f]+|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
            r"(?<![\w.])v?\d+\.\d+\.\d+[\w.+]*|(?i:\bversion[:= ]+\d\S*|\bhost(?:name[:= ]|[:=]) *\S+)",
            r"(?i:\b(?:cuda|python)[: ]+\d\d?\.\d\d?\b(?!\.))",
            r",\s*(?:grad_fn=<\w+>|device='[\w:]+'|dtype=[\w.]+|requires_grad=True)",
            r"\b(?:cuda(?::\d+)?|cpu)\b",
            r"\b(?:NVIDIA|Tesla|GeForce|Quadro)(?=(?: [A-Z][\w-]*)* (?:[A-Z]*\d|TITAN))(?: (?:[A-Z][\w-]*|\d{3,4}\b))*",
        ]
    )
)
_STAMP = "|".join(
    [
        rf"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?(?:{_MONTH} +\d\d?,?|\d\d? {_MONTH})"
        r"(?: +\d\d:\d\d:\d\d(?: [A-Z]{3,4})?)? +20\d\d\b",
        r"(?<![\d.])20\d\d[-/_]?[01]\d[-/_]?[0-3]\d(?:[T _-]?[0-2]\d[-:_]?[0-5]\d(?:[-:_]?[0-5]\d(?:[.,]\d+)?)?)?"
        r"(?:Z|\+\d\d:?\d\d)?(?!\d)",
        rf"\b{_MONTH}\d\d_\d\d-\d\d-\d\d",  # the name of a run for TensorBoard
        r"\b\d\d/\d\d \d\d:\d\d:\d\d\b",
        r"\b\d\d?/\d\d?/20\d\d\b|\b\d+:[0-5]\d:[0-5]\d(?:[.,]\d+)?(?: [AP]M)?\b",
    ]
)
# They look like a version or the id of a run, but a model may predict them: ids, addresses, codes, dotted dates.
NAME = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<![\w.])(?:\d+(?:\.\d+){3,}|\d\d?\.\d\d?\.\d{4})(?![\w.+])"
)
ABOUT_MACHINE = re.compile(r"version|torch|cuda|cudnn|nccl|opencv|driver|host|master|://|==", re.IGNORECASE)
WARNING = re.compile(r"(\S+):\d+: \w*Warning: ")
LONGEST_WARNING = 5  # lines
# What follows its speed is a result, and so is a title with a fraction in it.
FINISHED_BAR = re.compile(r"^(?:(.*\d\.\d.*?) *100%|.*)\|[^|]*\| *(\d+)/\2 \[[^,\]]*,[^,\]]*(?:, ([^\]]*))?\]")
LAST_BAR = re.compile(
    r"^.{0,200}?\d\w* \[\d\d:\d\d[^,\]]*,[^,\]]*(?:/s|s/\w+), ([^\]]*)\]$"
)  # left early, or with no end
BAR_TITLE = re.compile(r"([^|\[]{0,200}\d\.\d[^|\[]{0,200}?):[: ]+(?:\d+%\||\d\w* \[\d\d:\d\d)")
CURSOR_UP = "\x1b[A"  # follows each state of an inner bar
SCALAR = re.compile(r"\bnp\.(?:\w+\(([^()]*)\)|(True|False)_\b)")  # NumPy 2 prints its type
PAIRS = re.compile(r"[][(){},:]")  # of an OrderedDict, which Python 3.12 prints in another way
TOKEN = re.compile(
    r"\0(?P<name>[0-9a-f]+)x\0|(?P<path>(?<![\w.)\]/<])/[\w.@+-]+(?:/[\w.@+-]+)+/?)"
    rf"|(?P<stamp>{_STAMP})"
    r"|(?P<number>(?:(?<![\w.])[-+])?(?:\d+\.?\d*|(?<![\w.])\.\d+)(?:[eE][-+]?\d{1,3})?)"
    r"|\w+|\.\.\.|\S"
)
# Words before a number, and units after one, that make it a reading of the clock or of the machine.
CLOCK = re.compile(
    r"(?:^|_)(?:time|took|elapsed|eta|runtime|latency|throughput|timestamp|seconds?|secs?|ms|fps)$"
    r"|^(?:time|elapsed|duration)_(?:s|taken|elapsed|total|per_\w+)$",
    re.IGNORECASE,
)
CLOCK_UNIT = re.compile(
    r" ?(?:[mµun]?s|secs?|seconds?|min(?! -?\d)|mins|minutes?|fps"
    r"|m(?= \d+s\b)|h(?= \d+m\b)|\w+(?:/| per )s(?:ec(?:ond)?)?(?! -?\d))\b(?! ?[=:] ?\d)"
)
SECONDS = re.compile(r" ?(?:s|secs?|seconds?)\b(?! ?[=:] ?\d|/)")
MEASURE = re.compile(r"(?:^|_)(?:duration|speed|dt|wall|mfu|tflops|[iqstw]ps)$", re.IGNORECASE)  # or results
DIRECT = re.compile(r"[\s:='\"]*(?:[-+]?\d*\.\d+(?:[eE][-+]?\d+)?[\s,%/±]*)+(?=[|;a-zA-Z]|$)")
LEADING = re.compile(r"[-+]?\d[\d./]* ?%? $")  # as in "91.2% accuracy"
COLUMNS = re.compile(r"\S(?:  |\t| ?[|,])")
MACHINE = re.compile(r"(?:^|_)(?:pid|port|mem|memory|rss|threads|workers|gpus|cpus|cudnn)$", re.IGNORECASE)
MACHINE_UNIT = re.compile(r" ?[KMG]i?B\b")
SECONDS_SINCE_1970 = (1.6e9, time.time() + 1e6)


class Token(NamedTuple):
    text: str
    kind: str  # "word", "number", "clock", "seconds", "measure", "machine", "stamp", "name" or "path"
    line: str

    @property
    def form(self) -> str:
        return self.text if self.kind == "word" else {"path": "/", "stamp": "@"}.get(self.kind, "#")


@dataclass(frozen=True)
class Line:
    text: str
    tokens: tuple[Token, ...]
    form: tuple[str, ...]  # its words, with a mark in place of each number
    spaced: str = ""  # its words with their spaces, unless something was left out of it
    blanks: int = 0  # empty lines before it


def read_lines(lines: Iterable[str]) -> list[Line]:
    found, every, resume, blanks = [], list(lines), 0, 0
    for at, raw in enumerate(every):
        if warning := WARNING.match(raw):  # it ends with the indented line of source that it is about
            following = enumerate(every[at + 1 : at + LONGEST_WARNING] if warning[1].endswith(".py") else (), at + 2)
            resume = next((after for after, line in following if line.startswith("  ")), at + 1)
        if at >= resume:
            text = without_colours(raw.rstrip("\r\n").rpartition("\r")[2]).strip()
            kept = _without_types(NO_RESULT.sub(" ", _without_bar(raw, text)))
            if (line := read_line(text, kept)).tokens:
                found.append(replace(line, spaced=_spaced(raw, line) if kept == text else "", blanks=blanks))
            blanks = 0 if raw.strip() else blanks + 1
    return found


def _without_types(text: str) -> str:
    text = SCALAR.sub(r"\1\2", text)
    return PAIRS.sub(" ", text) if "OrderedDict(" in text else text


def _spaced(raw: str, line: Line) -> str:
    """Numbers are padded to their width, so the spaces around them do not count, nor how wide a column is."""
    if all(token.kind == "word" for token in line.tokens):
        return raw.rstrip()
    indent = raw[: len(raw) - len(raw.lstrip(" \t"))] * line.text[0].isalpha()
    words = TOKEN.sub(lambda token: "#" if token.lastgroup else token[0], line.text)
    return indent + re.sub(r" ?# ?", "#", " ".join(words.split()))


def _without_bar(raw: str, text: str) -> str:
    """Its figures stay, and a NAME is spelt so that NO_RESULT leaves it."""
    text = FINISHED_BAR.sub(r"\1 \3", text)
    if CURSOR_UP not in raw:
        title = BAR_TITLE.match(text)
        text = LAST_BAR.sub(r"\1", text)
        text = f"{title[1]} {NO_RESULT.sub(' ', text)}" if title else text
    return text if ABOUT_MACHINE.search(text) else NAME.sub(lambda name: f"\0{name[0].encode().hex()}x\0", text)


def read_line(text: str, kept: str) -> Line:
    tokens: list[Token] = []
    label = ""
    for match in TOKEN.finditer(kept):
        kind = match.lastgroup or "word"
        if kind == "number":
            average = [token.text for token in tokens[-1:]] == ["("] and tokens[-2:][0].kind in ("clock", "seconds")
            kind, label = "clock" if average else _kind_of_number(match, label), ""
        elif match[0][0].isalpha() and match[0] not in ("s", "taken", "is", "was"):
            label = match[0]
        tokens.append(Token(bytes.fromhex(match[kind]).decode() if kind == "name" else match[0], kind, text))
    return Line(text, tuple(tokens), tuple(token.form for token in tokens))


def _kind_of_number(match: re.Match[str], label: str) -> str:
    if MACHINE.search(label) or MACHINE_UNIT.match(match.string, match.end()):
        return "machine"
    if MEASURE.search(label) and not CLOCK_UNIT.match(match.string, match.end()):
        return "measure"
    if SECONDS.match(match.string, match.end()) and float(match[0]) < SECONDS_SINCE_1970[0]:
        return "seconds"
    stamp = SECONDS_SINCE_1970[0] < float(match[0]) < SECONDS_SINCE_1970[1]
    return "clock" if stamp or CLOCK.search(label) or CLOCK_UNIT.match(match.string, match.end()) else "number"


def labelled(lines: Iterable[str], label: str) -> list[Line]:
    """The fractions right after the label; or else the number before it, the rest of the line and what that opens."""
    pattern = re.compile(r"(?<!\w)" + re.escape(label) + r"(?![^\W\d])")
    every, found = [without_colours(raw).rstrip() for raw in lines], []
    for at, text in enumerate(every):
        for match in pattern.finditer(text):
            rest, following = text[match.end() :], iter(every[at + 1 :])
            while not re.search(r"\w", rest) or rest.count("[") > rest.count("]") or rest.count("{") > rest.count("}"):
                if (more := next(following, None)) is None:
                    break
                rest += " " + more
            if not re.search(r"\w", text[match.end() :]):  # a heading
                rest += " ".join(["", *takewhile(lambda line: line.startswith((" ", "\t")), following)])
            elif COLUMNS.search(text) and not re.search(r"[:=]|\b\d", text):  # a table's heading
                rest += " ".join(["", *takewhile(_may_be_a_row, following)])
            direct = DIRECT.match(rest := _without_types(rest))
            before = "".join(LEADING.findall(text[: match.start()]))
            value = direct[0] if direct else NO_RESULT.sub(" ", before + rest)
            line = read_line(f"{text[: match.end()]}{rest}", value)
            found += [line] if any(token.text[-1].isalnum() for token in line.tokens) else []
    return found


def _may_be_a_row(line: str) -> bool:
    """A rule and an empty line end no table."""
    return bool(re.search(r"\d", line)) or not re.search(r"\w", line)
