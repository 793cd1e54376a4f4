"""The rule for `--limit`: no bound is broken, and no ratcheted metric gets worse.

A ratcheted metric is compared as a score is. An exact one is confirmed against a control, and a
noisy one in pairs of runs. The runs are those of the score, and more are made only if needed.
"""

from collections.abc import Sequence

from hill_climb.core import bounds, noise, reasons, story
from hill_climb.core.bounds import RatchetedMetric
from hill_climb.core.events import Compared, MetricChange
from hill_climb.core.records import BestSoFar
from hill_climb.scoring.check_results import Reading, typical_metrics
from hill_climb.scoring.contest import Lost, NoControl
from hill_climb.scoring.sides import Sides

# Any edit shifts a program's time and memory a little, however steady the machine.
LEAST_MEASURED_CHANGE = 0.02


def require_bounds(sides: Sides) -> None:
    metrics = typical_metrics(sides.new)
    for limit in sides.card.limit:
        breach = bounds.breach(limit, metrics, sides.recorded.baseline_metrics)
        if breach:
            raise Lost(reasons.limit_broken(limit, breach))


def may_gain(sides: Sides) -> bool:
    """Whether the runs so far leave it possible that a ratcheted metric has improved."""
    for metric in _ratcheted(sides):
        if metric.name in sides.recorded.metric_noise:
            return True
        change = _as_read(sides, metric)
        if change and _exact_outcome(metric, change) == "better":
            return True
    return False


class Ratchets:
    """What one evaluation finds out about the ratcheted metrics."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self.metrics = _ratcheted(sides)
        self.known_noise = dict(sides.recorded.metric_noise)
        self.latest_noise: dict[str, noise.Noise] = {}
        self.compared: dict[str, MetricChange] = {}

    @property
    def has_gain(self) -> bool:
        return any(change.outcome == "better" for change in self.compared.values())

    def require_none_worse(self, needs_gain: bool) -> None:
        """Raise Lost if one is worse. With `needs_gain`, stop as soon as none can be better."""
        sides = self.sides
        if needs_gain and not may_gain(sides):
            return
        old_runs = len(sides.old)
        try:
            self._compare_all(needs_gain)
        except NoControl:
            if not sides.contest.fix:
                raise
            self._hold_to_the_record()
            return
        is_loser = needs_gain and not self.has_gain
        ended_on_old = len(sides.old) > old_runs and sides.runner.last_read != sides.contest.new
        if ended_on_old and not is_loser:
            sides.score_new()  # what the check leaves on disk is to be the winner's

    def changes(self) -> tuple[MetricChange, ...]:
        found = []
        for metric in self.metrics:
            change = self.compared.get(metric.name) or _as_read(self.sides, metric)
            if change:
                noisy = metric.name in self.known_noise
                recorded = self.sides.recorded.metrics.get(metric.name, change.before)
                moved = not noisy and change.before != recorded
                found.append(change._replace(noisy=noisy, moved=moved))
        return tuple(found)

    def for_the_new_tree(self, best: BestSoFar) -> BestSoFar:
        return best._replace(metric_noise=self.known_noise | self.latest_noise)

    def for_the_old_tree(self, best: BestSoFar) -> BestSoFar:
        """The record as the control has corrected it. Noise that a loser brought goes with it."""
        metrics = dict(best.metrics)
        noises = dict(best.metric_noise)
        for metric in self.metrics:
            values = _values(self.sides.old, metric)
            if values:
                metrics[metric.name] = noise.centre(values)
            is_noisy = metric.name in noises or len(set(values)) > 1
            if is_noisy and metric.name in self.latest_noise:
                noises[metric.name] = self.latest_noise[metric.name]
        return best._replace(metrics=metrics, metric_noise=noises)

    def _compare_all(self, needs_gain: bool) -> None:
        for metric in self.metrics:
            if metric.name not in self.known_noise:
                self._compare_exact(metric)
        noisy = [metric for metric in self.metrics if metric.name in self.known_noise]
        # To look for a gain takes fewer runs than to rule out a loss, so it comes first.
        while needs_gain and not self.has_gain:
            untried = [metric for metric in noisy if metric.name not in self.compared]
            if not untried:
                return
            self._compare_in_pairs(untried[0], hold=False)
        for metric in noisy:
            earlier = self.compared.get(metric.name)
            if not earlier or earlier.outcome != "better":
                self._compare_in_pairs(metric, hold=True)

    def _compare_exact(self, metric: RatchetedMetric) -> None:
        """Decide on the metric, or find that it is noisy after all."""
        sides = self.sides
        change = _as_read(sides, metric)
        may_confirm = sides.contest.confirm and sides.card.runs != 1
        if may_confirm and (not change or change.before != change.after):
            self._confirm(metric)
        if _varies(sides.old, metric) or _varies(sides.new, metric):
            while len(sides.old) < noise.BASELINE_RUNS:
                sides.score_old(-len(sides.old))
            values = [_value(reading, metric) for reading in sides.old]
            self.known_noise[metric.name] = noise.calibrate(values)
            return
        change = _as_read(sides, metric)
        if change:
            self._settle(metric, change, _exact_outcome(metric, change))

    def _confirm(self, metric: RatchetedMetric) -> None:
        """Make it new, old, new. One reading of the old tree never overturns the record."""
        sides = self.sides
        if not sides.old:
            sides.score_old(0)
        recorded = sides.recorded.metrics.get(metric.name)
        if len(sides.old) == 1 and _values(sides.old, metric) != [recorded]:
            sides.score_old(-1)
        sides.paired("new", 1)

    def _compare_in_pairs(self, metric: RatchetedMetric, hold: bool) -> None:
        """A step loses only if it is shown to be worse, so that noise costs it nothing."""
        sides = self.sides

        def sample(side: noise.Side, pair: int) -> float:
            return _value(sides.paired(side, pair), metric)

        known = self.known_noise[metric.name]
        recorded = sides.recorded.metrics.get(metric.name, known.level)
        least = _least_change(metric, recorded)
        pairs = noise.compare(
            sample,
            known,
            best=recorded,
            higher_is_better=metric.higher_is_better,
            min_gain=least,
            hold=hold,
            pairs=sides.card.runs or None,
            earlier=sides.contest.earlier.ratchets.get(metric.name, noise.NO_SAMPLES),
        )
        sides.ratchet_samples[metric.name] = pairs.samples
        self.latest_noise[metric.name] = pairs.noise
        outcome = pairs.outcome
        if outcome == "worse" and pairs.gain > -least:
            outcome = "same"
        self._settle(metric, MetricChange(metric.name, pairs.old_score, pairs.score), outcome)

    def _hold_to_the_record(self) -> None:
        """For a repair of an old tree that cannot run. With no control, it can claim no gain."""
        for metric in self.metrics:
            change = _as_read(self.sides, metric)
            if not change:
                continue
            margin = _least_change(metric, change.before)
            if metric.name in self.known_noise:
                margin += noise.band(self.known_noise[metric.name], change.before)
            loss = min(metric.gain(change.before, change.after), 0.0)
            self._settle(metric, change, _outcome(loss, margin))

    def _settle(self, metric: RatchetedMetric, change: MetricChange, outcome: Compared) -> None:
        self.compared[metric.name] = change._replace(outcome=outcome)
        if outcome == "worse":
            movement = story.movement(change.before, change.after, bounds.unit_of(metric.name))
            raise Lost(reasons.ratchet_worse(metric.limit, metric.name, movement))


def _ratcheted(sides: Sides) -> list[RatchetedMetric]:
    return bounds.ratcheted(sides.card.limit, sides.recorded.baseline_metrics)


def _as_read(sides: Sides, metric: RatchetedMetric) -> MetricChange | None:
    """The typical value on each side. The record stands for an old tree that has not run."""
    new = _values(sides.new, metric)
    old = _values(sides.old, metric)
    if not old and metric.name in sides.recorded.metrics:
        old = [sides.recorded.metrics[metric.name]]
    if not (new and old):
        return None
    return MetricChange(metric.name, noise.centre(old), noise.centre(new))


def _exact_outcome(metric: RatchetedMetric, change: MetricChange) -> Compared:
    gain = metric.gain(change.before, change.after)
    return _outcome(gain, _least_change(metric, change.before))


def _outcome(gain: float, margin: float) -> Compared:
    if gain > margin:
        return "better"
    if gain < -margin:
        return "worse"
    return "same"


def _least_change(metric: RatchetedMetric, value: float) -> float:
    if bounds.without_check(metric.name) == bounds.INSTRUCTIONS:
        return bounds.least_gain(bounds.MIN_GAIN_IN_INSTRUCTIONS, value, "")
    if bounds.unit_of(metric.name):
        return LEAST_MEASURED_CHANGE * abs(value)
    return 0.0


def _varies(readings: Sequence[Reading], metric: RatchetedMetric) -> bool:
    return len(set(_values(readings, metric))) > 1


def _values(readings: Sequence[Reading], metric: RatchetedMetric) -> list[float]:
    return [each.metrics[metric.name] for each in readings if metric.name in each.metrics]


def _value(reading: Reading, metric: RatchetedMetric) -> float:
    if metric.name not in reading.metrics:
        raise Lost(reasons.limit_broken(metric.limit, bounds.no_longer_reported(metric.name)))
    return reading.metrics[metric.name]
