"""Everything that two undisturbed runs produced, side by side."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from envbuild.compare.model import Coverage, Difference, counted
from envbuild.compare.recording import RecordedRun
from envbuild.compare.results import files
from envbuild.compare.results.checkpoints import FOLLOWS_A_BIAS, Slack
from envbuild.compare.results.evidence import CLOCK, Evidence
from envbuild.compare.results.journals import Journals
from envbuild.compare.results.outputs import GENERATED, CallMatcher
from envbuild.compare.results.text import TextMatcher
from envbuild.compare.results.updates import UpdateMatcher
from envbuild.compare.results.words import labelled, read_lines
from envbuild.compare.tolerance import BY_DTYPE, LOADED, Tolerances, grown
from envbuild.guest.recorder.frames import STREAMS, Frame
from envbuild.redaction import hide_output

SPREAD = 30  # how much a result may magnify the rounding that was seen in the calls
ARGUMENTS = re.compile(r"(?:^|[/_])(?:args|hparams)\.(?:bin|json|ya?ml)$")
TRAINERS_ARGUMENTS = re.compile(r"(?:^|/)training_args\.bin$")  # each release has other defaults in it
LINE_BY_LINE = (".jsonl", ".log", ".txt", ".csv", ".tsv")
MANY_NUMBERS = 16
LEANING = 16  # in half precision, a shift this far within the tolerance is no fault
CLEAR = 4  # in half precision, an error this far within the tolerance is surely rounding


class Results:
    """`named` are the files and printed values that alone decide, if any. With `watched`, calls and steps count too."""

    def __init__(
        self, a: RecordedRun, b: RecordedRun, tolerances: Tolerances, named: Sequence[str] = (), *, watched: bool = True
    ) -> None:
        self.found = Evidence()
        self._runs, self._tolerances = (a, b), tolerances
        self._journals = ours, theirs = Journals(a), Journals(b if watched else a)
        finest = min(BY_DTYPE[ours.coarsest], BY_DTYPE[theirs.coarsest])
        self._least = finest if tolerances.chosen is None else tolerances.chosen
        self._occasions = files.occasion_of(a), files.occasion_of(b)
        self._slack = Slack()
        self._texts: list[TextMatcher] = []
        self._files: list[str] = []
        self._telling = bool(named)
        if watched:
            self._compare_journals()
        calls = (gap for topic, gap in self.found.gaps.items() if not topic.startswith("the updates"))
        self._seen = max(calls, default=0.0) if watched else self._least
        if named:
            before, self.found = self.found, Evidence()
            self._compare_named(named)
            for difference in before.differences[:1]:
                self.found.note("unnamed", f"outside the named results: {difference.message}")
        else:
            self._compare_all()
        self._remark()
        self._name_precision()

    @property
    def telling(self) -> bool:
        """Whether the results would show a change in what was not watched."""
        texts = self._texts
        return self._telling or any(text.telling or text.listed >= MANY_NUMBERS for text in texts if not text.log)

    def explains(self, drift: Difference) -> bool:
        """A norm's mean follows a bias before it, which has no gradient and is moved by rounding."""
        return FOLLOWS_A_BIAS in drift.message and any(self._slack.idle.values())

    def is_idle_bias(self, cause: Difference) -> bool:
        """That bias itself is no cause of anything, where every step agrees."""
        steps_agree = all(each.kind == "result" for each in self.found.differences)
        return steps_agree and "bias changed" in cause.message and any(self._slack.idle.values())

    @property
    def coverage(self) -> Coverage:
        ours, theirs = self._journals
        shared = [name for run in self._runs for view in files.index(run, "view") for name in view["shared"]]
        return Coverage(
            processes=ours.processes,
            ranks=tuple(sorted(number for number, rank in ours.ranks.items() if rank.calls or rank.trainers)),
            calls=ours.calls,
            steps=ours.steps,
            numbers=sum(text.numbers for text in self._texts),
            files=tuple(self._files),
            compiled=tuple(dict.fromkeys(ours.remarks["compiled"] + theirs.remarks["compiled"])),
            unseen=tuple(
                dict.fromkeys([*ours.remarks["unseen"], *theirs.remarks["unseen"], *self.found.unseen.values()])
            ),
            shared=tuple(dict.fromkeys(shared)),
        )

    def _compare_journals(self) -> None:
        ours, theirs = self._journals
        numbers = sorted(ours.ranks.keys() | theirs.ranks.keys())
        for number in numbers:
            a, b, where = ours.ranks[number], theirs.ranks[number], f" on rank {number}" * (numbers != [0])
            calls = CallMatcher(self.found, self._tolerances, self._least, where)
            calls.compare(a.calls, b.calls)
            # Where one side steps and the other does not, only that one lists its gradients.
            both = [pair for pair in zip(a.passes, b.passes, strict=False) if all(each["outputs"] for each in pair)]
            if len(a.passes) == len(b.passes) or not (a.trainers and b.trainers):  # else one side accumulates
                calls.compare([x for x, _ in both], [y for _, y in both])
            if len(a.passes) != len(b.passes):
                report = self.found.note if a.trainers and b.trainers else self.found.needs_results
                report("backward", f"A runs backward {len(a.passes)} times and B {len(b.passes)}")
            seen = max((gap for topic, gap in self.found.gaps.items() if topic not in self.found.partings), default=0)
            least = min(self._least, max(SPREAD * seen, BY_DTYPE["float32"]))
            UpdateMatcher(self.found, self._tolerances, least, where, self._slack).compare(a.trainers, b.trainers)
            if not self.found.partings and self._tolerances.chosen is None:
                for text in self._slack.other_weights(a.models, b.models):
                    self.found.doubt("weights", f"{text}, which no step explains")
            if bool(a.calls) != bool(b.calls) and len(numbers) > 1:
                self.found.doubt("ranks", f"only {'A' if a.calls else 'B'} computes{where}")
        for side, journals in zip("AB", self._journals, strict=True):
            for error in journals.remarks["error"]:
                self.found.doubt("error", f"envbuild could not watch everything in {side}: {error}")
            for unseen in journals.remarks["unseen"]:
                self.found.needs_results(unseen, f"not seen: {unseen}")

    def _text(self, source: str, *, log: bool = False, shared: bool = False) -> TextMatcher:
        """A `shared` text may have lines of several threads and processes."""
        tolerance = self._least
        if self._tolerances.chosen is None:
            tolerance = min(max(SPREAD * self._seen, min(tolerance, BY_DTYPE["float32"])), grown(tolerance))
        self._texts.append(
            TextMatcher(self.found, source, tolerance, rounding=self._seen, log=log, runs=self._occasions)
        )
        text = self._texts[-1]
        text.any_order = shared and any(journals.concurrent for journals in self._journals)
        text.one_rank = all(len(journals.ranks) <= 1 for journals in self._journals)
        return text

    def _compare_all(self) -> None:
        a, b = self._runs
        for stream, source in zip(STREAMS, ("the output", "the log"), strict=True):
            text = self._text(source, log=stream == "stderr", shared=True)
            text.compare(read_lines(_hidden(a, stream)), read_lines(_hidden(b, stream)))
        self._compare_files(files.index(a), files.index(b))
        views = files.view_of(a), files.view_of(b)
        files.compare_removed(*views, self.found)
        if all("removed" in view for view in views):
            self._compare_boards()
        for name in (name for view in views for name in view.get("caches", ())):
            self.found.unseen.setdefault("caches", f"what is written to caches, such as {name}")
            self.found.needs_results("caches", f"{name} lies in a cache and is not compared")
        if any(view.get("wandb") for view in views):
            self.found.unseen["wandb"] = "what was logged to Weights & Biases"
            self.found.needs_results("wandb", "what was logged to Weights & Biases is not read")

    def _compare_boards(self) -> None:
        """The files are named after the time and the process, so they count as one."""
        boards = [board for run in self._runs for board in files.index(run, "board")]
        if any(board["others"] for board in boards):
            self.found.unseen["board"] = "TensorBoard's images, histograms and texts"
        if boards:
            self._files += [board["name"] for board in files.index(self._runs[0], "board")]
            text = self._text("TensorBoard's log")
            text.file = True
            text.compare(*(read_lines(_scalars(run)) for run in self._runs))

    def _compare_named(self, named: Sequence[str]) -> None:
        for name in named:
            written = [[file for file in files.index(run) if files.is_named(file, name)] for run in self._runs]
            texts = [[*map(run.lines, STREAMS), _scalars(run)] for run in self._runs]
            printed = [[line for text in side for line in labelled(text, name)] for side in texts]
            if any(written):
                self._compare_files(*written, named=True)
            elif any(printed) and not set(name) & set(".*"):
                self._text("the output", shared=True).compare(printed[0], printed[1])
            else:
                self.found.doubt(name, f"neither side wrote a file or printed a value called {name}")

    def _compare_files(self, a: Sequence[Frame], b: Sequence[Frame], *, named: bool = False) -> None:
        for ours, theirs in files.paired(a, b):
            name = (ours or theirs or {})["name"]
            self._files.append(name)
            if ours and theirs and not named and ARGUMENTS.search(name):
                self._compare_arguments(ours, theirs)
                continue
            if ours and theirs:
                theirs = self._slack.applied(ours, theirs)
            text = self._text(name, shared=name.endswith(LINE_BY_LINE))
            self._telling |= files.compare_file(self._runs, ours, theirs, text, self._tolerances)
            self._hold_to_what_was_seen(ours, theirs)
            if any(file and file.get("appended") for file in (ours, theirs)):
                self.found.note("appended " + name, f"each run appended to your own {name}, and that was not undone")
            if any(file and file["original"] and not file.get("appended") for file in (ours, theirs)):
                self.found.note(
                    "original",
                    f"{name} lies outside the copy and could not be put back: a run may have read the last one's",
                )

    def _compare_arguments(self, a: Frame, b: Frame) -> None:
        """They say how a run was started, which differs between places, so they are never a difference."""
        text = TextMatcher(Evidence(), a["name"], self._least, 0.0, runs=self._occasions)
        files.compare_file(self._runs, a, b, text, self._tolerances)
        for remark in [*(each.message for each in text.found.differences), *text.found.doubts.values()][:1]:
            report = self.found.needs_results if TRAINERS_ARGUMENTS.search(a["name"]) else self.found.doubt
            report("arguments", remark)

    def _hold_to_what_was_seen(self, a: Frame | None, b: Frame | None) -> None:
        """Fine-tuning moves a checkpoint by less than the tolerance, so one that was not trained would pass."""
        ours = self._journals[0]
        if a and b and self._tolerances.chosen is None and (ours.calls or ours.steps or ours.remarks["unseen"]):
            for topic, gap in files.gaps(a, b).items():
                if topic not in self.found.partings and max(SPREAD * self._seen, LOADED) < gap < math.inf:
                    self.found.doubt(topic, f"{topic} differs by {gap:.1e}, far more than any call or step")
            for path in self._slack.unexplained(a, b):
                if (topic := f"{path} in {a['name']}") not in self.found.partings:
                    self.found.doubt(topic, f"{topic} differs by more than the steps that made it")

    def _remark(self) -> None:
        found, (ours, _) = self.found, self._journals
        if skipped := sum(text.skipped for text in self._texts):
            example = next(text.first_skipped for text in self._texts if text.skipped)
            found.note(
                "clocks",
                f"{counted(skipped, 'value')} that looked like times, sizes of memory or paths differed: {example}",
            )
        for topic, remark in found.unvouched.items():
            if self.telling or (topic.startswith(GENERATED) and any(t.sentences for t in self._texts if not t.log)):
                found.note(topic, remark)
            else:
                found.doubt(topic, f"{remark}, and the command gives no result that would show whether that matters")
        if not (ours.calls or ours.steps or self.telling or self._files or any(text.numbers for text in self._texts)):
            found.doubt(
                "nothing", "nothing to compare: the command called no module, printed no number and wrote no file"
            )
        if self._tolerances.chosen is None:
            clear = max(self._least, BY_DTYPE["float16"]) / CLEAR
            for topic, gap in found.gaps.items():
                if topic in found.partings or topic.startswith(("the updates", CLOCK)):
                    continue
                if gap > clear:
                    found.doubt("coarse", f"{topic} differs by {gap:.1e}, which half precision may or may not explain")
                elif gap > BY_DTYPE["float32"] and self._least > BY_DTYPE["float32"]:
                    self._weigh_rounding(topic)

    def _weigh_rounding(self, topic: str) -> None:
        arithmetic, shift = self._journals[0].coarsest, self.found.shifts.get(topic)
        self.found.unseen["rounding"] = f"a change no larger than the rounding of {arithmetic}"
        if shift and shift.exceeds(self._least / LEANING):
            self.found.doubt(
                "shift", f"{topic} is shifted one way by {shift.size:.1e}, which {arithmetic}'s rounding seldom does"
            )

    def _name_precision(self) -> None:
        names = [journals.coarsest for journals in self._journals]
        if BY_DTYPE[names[0]] == BY_DTYPE[names[1]]:
            return
        coarse, words = max(BY_DTYPE[name] for name in names), f"B computes in {names[1]} and A in {names[0]}"
        self.found.note("precision", words)
        first = min(self.found.partings, key=lambda topic: self.found.partings[topic].at, default=None)
        if first and (was := self.found.partings[first].difference).max_rel and was.max_rel <= grown(coarse) * CLEAR:
            difference = Difference(
                "precision", was.module, f"{words}: {was.message}", None, was.max_rel, was.tolerance
            )
            self.found.partings[first] = replace(self.found.partings[first], difference=difference)


def _hidden(run: RecordedRun, stream: str) -> list[str]:
    """A recording was made before this command's secrets were known."""
    return files.occasion_of(run).without_host(hide_output("".join(run.lines(stream)))).split("\n")


def _scalars(run: RecordedRun) -> list[str]:
    return [line for board in files.index(run, "board") for line in run.lines(board["text"])]
