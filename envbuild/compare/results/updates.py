"""Compares training by what each step did to the parameters, measured against the size of that change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from envbuild.compare.model import Difference, counted
from envbuild.compare.results.checkpoints import Slack
from envbuild.compare.results.evidence import Evidence
from envbuild.compare.results.journals import Trainer
from envbuild.compare.results.values import unpacked
from envbuild.compare.tolerance import EARLY_STEPS, GROWTH, NO_GRADIENT, Tolerances, grown
from envbuild.guest.recorder.frames import SAMPLE, Frame

SPACING = {"float64": 2.3e-16, "float32": 1.2e-7, "float16": 1e-3, "bfloat16": 8e-3}  # of neighbouring values
SETTLED = 1e-2  # beside the largest step so far: what remains is mostly rounding
LOOSEST = 0.25


class Movement(NamedTuple):
    """One parameter in one step."""

    size: float
    weighted: float  # the sum of its values with fixed weights
    growth: float  # its part along the parameter, which is where weight decay shows
    parameter: float  # the size of that
    gradient: float


def changes(step: Frame) -> list[Movement]:
    sums = unpacked(step["sums"])
    return [
        Movement(math.sqrt(moved), weighted, along / (math.sqrt(value) or 1), math.sqrt(value), math.sqrt(gradient))
        for moved, weighted, along, value, gradient in zip(*[iter(sums)] * 5, strict=True)
    ]


def _distance(a: Movement, b: Movement) -> float:
    parts = [abs(x - y) for x, y in zip(a[:3], b[:3], strict=True) if not (math.isnan(x) and math.isnan(y))]
    return math.inf if any(map(math.isnan, parts)) else max(parts, default=0.0)


@dataclass
class UpdateMatcher:
    found: Evidence
    tolerances: Tolerances
    least: float
    where: str
    slack: Slack

    def compare(self, a: Sequence[Trainer], b: Sequence[Trainer]) -> None:
        """Each parameter is followed by itself, so it does not matter in which order or optimizer it stands."""
        ours, theirs = _parameters(a), _parameters(b)
        alone: list[tuple[str, Trainer, int]] = []
        decoded = {id(trainer): [changes(step) for step in trainer.steps] for trainer in (*a, *b)}
        for trainer, at in ours:
            first = decoded[id(trainer)][0][at]
            shape = trainer.parameters[at]["shape"]
            alike = [pair for pair in theirs if pair[0].parameters[pair[1]]["shape"] == shape]
            if not alike:
                alone.append(("A", trainer, at))
                continue
            other, place = min(alike, key=lambda pair: _unlikeness(first, decoded[id(pair[0])][0][pair[1]]))
            theirs = [pair for pair in theirs if pair[0] is not other or pair[1] != place]
            self._settings(trainer, at, other, place)
            self._steps(trainer, at, other, decoded[id(trainer)], [step[place] for step in decoded[id(other)]])
        sizes = _sizes([pair[1:] for pair in alone], theirs)
        if alone and sizes[0] == sizes[1]:
            self._settings(*alone[0][1:], *theirs[0])
            self.found.needs_results("divided", "B divides the same number of trained values among other parameters")
            return
        for side, trainer, at in [*alone, *(("B", *pair) for pair in theirs)]:
            moved = [step for step, each in zip(trainer.steps, decoded[id(trainer)], strict=True) if each[at].size]
            if moved and trainer.functional:
                self.found.needs_results("functional", f"only {side} was seen to use gradients of torch.autograd.grad")
            elif moved:
                what = f"{trainer.name}{self.where} changes {_named(trainer, at)} in {counted(len(moved), 'step')}"
                self._differs(
                    "the trained parameters", f"{what} in {side} and never in {'B' if side == 'A' else 'A'}", moved[0]
                )

    def _settings(self, a: Trainer, at: int, b: Trainer, place: int) -> None:
        ours: dict[str, Any] = {}
        theirs: dict[str, Any] = {}
        for number, (x, y) in enumerate(zip(a.steps, b.steps, strict=False), 1):
            if "settings" not in x and "settings" not in y:
                continue
            ours = x["settings"][a.parameters[at]["group"]] if "settings" in x else ours
            theirs = y["settings"][b.parameters[place]["group"]] if "settings" in y else theirs
            for name in (name for name in ours if name in theirs and not _same_setting(ours[name], theirs[name])):
                if name == "decoupled_weight_decay" and not any(ours.get("weight_decay", ())):
                    continue
                values = f"{_shown(theirs[name])} in B and {_shown(ours[name])} in A"
                self._differs(f"{name} of {a.name}", f"at step {number}{self.where}, {a.name}'s {name} is {values}", x)
                return
        if abs(len(a.steps) - len(b.steps)) > (a.functional or b.functional):  # its last update may not be seen
            counts = f"{counted(len(b.steps), 'step')} in B and {len(a.steps):,} in A"
            first = max(a.steps, b.steps, key=len)[min(len(a.steps), len(b.steps))]
            pairs = zip(a.steps, b.steps, strict=False)
            first = next((min(x, y, key=lambda step: step["at"]) for x, y in pairs if x["at"] != y["at"]), first)
            self._differs(f"the steps of {a.name}", f"{a.name}{self.where} takes {counts}", first)

    def _steps(self, a: Trainer, at: int, b: Trainer, all_ours: list[list[Movement]], theirs: list[Movement]) -> None:
        parameter, topic = a.parameters[at], f"the updates of {a.name}{self.where}"
        spacing = SPACING.get(parameter["dtype"], SPACING["float32"])
        sampled = min(math.prod(parameter["shape"]), SAMPLE)
        largest, growth, apart, idle = 0.0, 0.0, 0.0, 0.0
        for number, (step, every, y) in enumerate(zip(a.steps, all_ours, theirs, strict=False), 1):
            x = every[at]
            if math.isnan(x.size) and math.isnan(y.size):
                self.found.doubt("nan", f"the parameters{self.where} hold NaN on both sides")
            largest = max(largest, x.size)
            if x == y:
                continue
            if self._has_no_gradient(x, y, every):
                idle += x.size + y.size + x.gradient + y.gradient
                continue
            apart += _distance(x, y)
            size = max(x.size, y.size, SETTLED * largest)
            error = max(0.0, _distance(x, y) - 2 * spacing * x.parameter) / size if size else 0.0
            error = math.inf if math.isnan(x.size) != math.isnan(y.size) else error
            allowed = self._allowed(number)
            self.found.measure(topic, error)
            growth += y.growth - x.growth
            drift = allowed * largest * number + 4 * spacing * x.parameter * math.sqrt(number / sampled)
            if error > allowed or abs(growth) > drift:
                how = (
                    f"in another way (relative {error:.1e})"
                    if error > allowed
                    else "toward another size, as decay does"
                )
                message = f"step {number} of {a.name}{self.where} changes {_named(a, at)} {how}"
                message += f"; B steps with {b.name}" * (a.name != b.name)
                if abs(x.gradient - y.gradient) > allowed * x.gradient:
                    message += f"; its gradient has the size {y.gradient:.3g} in B and {x.gradient:.3g} in A"
                figure = max(error, allowed) if math.isfinite(error) else None
                self.found.part(topic, Difference("update", a.name, message, None, figure, allowed), step["at"] + 0.5)
        if _is_frozen([every[at] for every in all_ours]) != _is_frozen(theirs):
            self.found.doubt("frozen", f"{a.name}{self.where} changes {_named(a, at)} on one side only")
        if topic not in self.found.partings:
            self.slack.add(parameter["shape"], apart, idle, all_ours[-1][at].parameter)

    def _has_no_gradient(self, x: Movement, y: Movement, every: Sequence[Movement]) -> bool:
        if not (x.gradient or y.gradient):
            return False
        return max(x.gradient, y.gradient) < NO_GRADIENT * max(change.gradient for change in every)

    def _allowed(self, number: int) -> float:
        """An update is made from gradients, and the rounding of earlier steps adds up."""
        if self.tolerances.chosen is not None:
            return min(self.tolerances.chosen * GROWTH, LOOSEST)
        return min(grown(self.least) * (GROWTH if number > EARLY_STEPS else 1), LOOSEST)

    def _differs(self, topic: str, message: str, step: Frame) -> None:
        self.found.part(topic + self.where, Difference("update", "", message), step["at"] - 0.5, firm=True)


def _is_frozen(steps: Sequence[Movement]) -> bool:
    """Rounding can leave a gradient at zero once, but not step after step."""
    return len(steps) > 2 and not any(step.size or step.gradient for step in steps)


def _parameters(trainers: Sequence[Trainer]) -> list[tuple[Trainer, int]]:
    return [(trainer, at) for trainer in trainers if trainer.steps for at in range(len(trainer.parameters))]


def _sizes(*sides: Sequence[tuple[Trainer, int]]) -> list[int]:
    return [sum(math.prod(trainer.parameters[at]["shape"]) for trainer, at in side) for side in sides]


def _unlikeness(a: Movement, b: Movement) -> tuple[bool, float]:
    """Rounded, so that the order decides among those that differ for good."""
    values = not math.isclose(a.parameter, b.parameter, rel_tol=1e-5)
    return values, 0.0 if values else round(abs(a.gradient - b.gradient) / (a.gradient + b.gradient or 1), 3)


def _named(trainer: Trainer, at: int) -> str:
    return f"its parameter {at + 1}, of the shape {tuple(trainer.parameters[at]['shape'])},"


def _same_setting(a: Sequence[object], b: Sequence[object]) -> bool:
    return len(a) == len(b) and all(
        math.isclose(x, y, rel_tol=1e-6, abs_tol=1e-18) if isinstance(x, float) and isinstance(y, float) else x == y
        for x, y in zip(a, b, strict=True)
    )


def _shown(parts: Sequence[object]) -> str:
    words = [f"{part:g}" if isinstance(part, float) else str(part) for part in parts]
    return words[0] if len(words) == 1 else f"({', '.join(words)})"
