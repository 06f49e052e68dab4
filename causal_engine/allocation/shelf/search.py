"""The best joint plan that can be found. Nothing here proves it the best there is.

Successive separable programming in a trust region (Griffith and Stewart 1961): each step values
every option as if it were the only change, takes the best set of them that keeps the rules, and
stands only if the whole plan then is truly better. Pairs of changes are tried at the end.
"""

from dataclasses import replace

import numpy as np

from causal_engine.allocation.doses.optimum import Optimum
from causal_engine.allocation.doses.problem import Problem
from causal_engine.allocation.doses.uncertainty import margin
from causal_engine.allocation.shelf.choosing import best_of_each, choose, shortfall
from causal_engine.allocation.shelf.rules import Rule
from causal_engine.allocation.shelf.state import TOLERANCE, Judge, Options
from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError, joined
from causal_engine.response.keyed import name_some
from causal_engine.response.shelf import Shelf

_POINTS = 9  # doses of each range in a step
_MOST_STEPS, _CORRECTIONS = 60, 4
_FINEST = 1e-3  # the trust region, as a share of each range, at which the search ends
_SLIGHT = 1e-5  # of the value: a step that gains less is the last at its size
_FEW_ITEMS = 12  # so few can each turn the others' best doses round, so the ends are tried too
_PAIR_CELLS = 400_000


def best_together(problem: Problem, least: float, most: float, roughly: bool) -> Optimum:
    """The doses of most value, under the rules, whose spend lies between `least` and `most`.

    To find them `roughly`, pairs of changes are tried only if the rules need it.
    """
    rows = problem.alternatives or problem
    shelf = problem.shelf or Shelf.apart(len(problem.everyone))
    judge = Judge(rows, shelf, (*problem.rules, *_spend_rules(problem, least, most)))
    search = Search(judge, most)
    now = np.where(np.isnan(problem.today.dose), search.low, problem.today.dose)
    best = _stepped(search, now, most)
    if not roughly or search.merit(best)[0] < 0:
        best = search.exchange(best)
    if search.merit(best)[0] < 0:
        raise _conflict(search, best)
    if problem.cautious:
        best = _surest(search, search.nearest(now), best)
    return _optimum(search, best, most)


def cheapest_together(problem: Problem, target: float, reaching: Optimum) -> Optimum:
    """The doses of least spend whose value is at least `target`, given some that reach it."""
    rows, count = problem.alternatives or problem, len(problem.everyone)
    # A cautious value is lower by its margin, which is taken as it is for the doses at hand.
    aim = target + (np.nan_to_num(margin(reaching.problem, reaching.doses)) * problem.cautious)
    size = abs(aim) or 1.0
    reach = Rule("the target", "value", np.ones(count), aim + TOLERANCE * size, np.inf, size)
    rules = (reach, *problem.rules, *_spend_rules(problem, -np.inf, np.inf))
    search = Search(Judge(rows, problem.shelf or Shelf.apart(count), rules, True), reaching.spend)
    best = search.exchange(_stepped(search, reaching.doses, reaching.spend))
    found = _optimum(search, best, np.inf)
    return found if search.merit(best)[0] == 0 and found.spend < reaching.spend else reaching


def _optimum(search: "Search", plan: Options, most: float) -> Optimum:
    chosen, figures = search.rows.taking(plan.row), search.judge.figures(plan)
    value, spend = (float(figures[name].sum()) for name in ("value", "spend"))
    value -= np.nan_to_num(margin(chosen, plan.dose)) if chosen.cautious else 0
    return Optimum(chosen, plan.dose, min(spend, most), value, np.inf, np.nan, 0.0)


def _stepped(search: "Search", today: Floats, budget: float) -> Options:
    """The best plan as if fine steps were none, then moved onto them."""
    rows, ranges = search.rows, search.rows.ranges
    fine = (ranges.high - ranges.low) / ranges.step > _POINTS
    smooth = replace(ranges, step=np.where(fine, np.nan, ranges.step))
    loose = Search(replace(search.judge, problem=replace(rows, ranges=smooth)), budget)
    starts = [today, search.low, search.high]
    # A spend that binds leaves the ends no better a start than today.
    several = len(today) <= _FEW_ITEMS and search.judge.shelf.competes and np.isinf(budget)
    starts = starts if several else starts[:1]
    best = max((loose.improve(loose.nearest(start)) for start in starts), key=loose.merit)
    if not fine.any():
        return best
    rounded = search.improve(Options.of(rows, best.row, ranges.snap(best.row, best.dose)), 0.0)
    return max(rounded, search.nearest(today), key=search.merit)


class Search:
    """Moves between plans, each of which is an option for every item."""

    def __init__(self, judge: Judge, budget: float) -> None:
        self.judge, self.rows = judge, judge.problem
        ranges, starts = self.rows.ranges, self.rows.starts
        self.low = np.minimum.reduceat(ranges.low, starts)
        self.high = np.maximum.reduceat(ranges.high, starts)
        if self.rows.valuation.dose_is == "spend":
            self.high = np.minimum(self.high, np.maximum(budget, self.low))
        if (endless := np.isinf(self.high)).any():
            names = name_some(self.rows.curves.items, endless)
            raise InputError(f"The doses of {names} have no upper end.", "Give each a max.")
        self.window = self.low, self.high

    def merit(self, plan: Options) -> tuple[float, float]:
        """Keeping the rules comes first, and then the value."""
        value, sums = self.judge.score(plan)
        return -float(self.judge.missed(sums)), float(value)

    def nearest(self, doses: Floats) -> Options:
        """The plan that is closest to these doses, with items going on as today where they can."""
        options = self.options(doses, doses, 1)
        schedules = self.rows.schedules
        anew = ~schedules.as_today[options.row] if schedules else np.zeros(len(options.row))
        return options[best_of_each(options.item, anew, abs(options.dose - doses[options.item]))]

    def options(self, low: Floats, high: Floats, points: int) -> Options:
        """Doses from `low` to `high` by item. With one point, every row gives its nearest."""
        ranges, item = self.rows.ranges, self.rows.item
        low, high = low[item], high[item]
        inside = (points == 1) | ((ranges.low <= high) & (ranges.high >= low))
        inside[list(ranges.ladders)] = False
        ends = (np.clip(end, ranges.low, ranges.high)[inside] for end in (low, high))
        row = np.repeat(np.flatnonzero(inside), points)
        dose = ranges.snap(row, np.linspace(next(ends), next(ends), points, axis=1).ravel())
        fresh = (np.diff(row, prepend=-1) != 0) | (np.diff(dose, prepend=np.nan) != 0)
        rows, doses = [row[fresh]], [dose[fresh]]
        for own, rungs in ranges.ladders.items():
            first, last = np.searchsorted(rungs, [low[own], high[own]])
            doses.append(rungs[max(first - 1, 0) : last + 1])
            rows.append(np.full(len(doses[-1]), own))
        return Options.of(self.rows, np.concatenate(rows), np.concatenate(doses))

    def improve(self, plan: Options, radius: float = 1.0) -> Options:
        """Step until the trust region closes. It always reaches the next few steps of a dose."""
        merit, ranges = self.merit(plan), self.rows.ranges
        for _ in range(_MOST_STEPS):
            reach = np.fmax(radius * (self.high - self.low), _POINTS // 2 * ranges.step[plan.row])
            low = np.maximum(plan.dose - reach, self.window[0])
            high = np.minimum(plan.dose + reach, self.window[1])
            trial = self._step(plan, plan + self.options(low, high, _POINTS))
            new = self.merit(trial)
            gained = new[0] > merit[0] or (
                new[0] == merit[0] and new[1] > merit[1] + _SLIGHT * abs(merit[1])
            )
            short = np.all(abs(trial.dose - plan.dose) <= reach / 3)
            plan, merit = (trial, new) if new > merit else (plan, merit)
            radius /= 3 if short or not gained else 1
            if not gained and radius < (_FINEST if ranges.smooth[plan.row].any() else 0.1):
                break
        return plan

    def exchange(self, plan: Options) -> Options:
        """Try each promising change, and each two together, exactly. Steps miss such trades."""
        ranges, count = self.rows.ranges, len(plan.item)
        if ranges.smooth.all() and not self.rows.schedules:
            return plan
        for _ in range(_MOST_STEPS):
            near = np.nan_to_num(ranges.step[plan.row])
            options = self.options(*self.window, _POINTS)
            options += self.options(plan.dose - near, plan.dose + near, 3)
            gain = self.judge.changes(plan, options)[0]
            gain[
                (options.row == plan.row[options.item]) & (options.dose == plan.dose[options.item])
            ] = -np.inf
            listed = np.argsort(-gain, kind="stable")[: int(np.sqrt(2 * _PAIR_CELLS / count))]
            every, changed = plan + options[listed], options.item[listed]
            trials = np.tile(np.arange(count), (len(listed) * (len(listed) + 1) // 2, 1))
            for change in np.triu_indices(len(listed)):
                trials[np.arange(len(trials)), changed[change]] = count + change
            value, sums = self.judge.score(every[trials])
            best = every[trials[np.lexsort((-value, self.judge.missed(sums)))[0]]]
            old, new = self.merit(plan), self.merit(best)
            if new <= (old[0], old[1] + (_SLIGHT if count > _FEW_ITEMS else 1e-9) * abs(old[1])):
                break
            plan = self.improve(best, 0.1) if ranges.smooth[best.row].any() else best
        return plan

    def _step(self, plan: Options, options: Options) -> Options:
        """The best set of changes. Where rules bend, their limits move by the error just seen."""
        judge = self.judge
        gain, sums = judge.changes(plan, options)
        limits = judge.limits - judge.score(plan)[1]
        for _ in range(_CORRECTIONS):
            trial = Options.of(self.rows, *choose(self.rows.ranges, options, gain, sums, limits))
            reached = judge.score(trial)[1]
            over = reached - np.clip(reached, *judge.limits)
            bent = (abs(over) > TOLERANCE) & judge.bent
            if not bent.any():
                break
            limits = limits - bent * over * np.where(judge.limits[0] == judge.limits[1], 1, 1.02)
        return trial


def _spend_rules(problem: Problem, least: float, most: float) -> list[Rule]:
    if problem.valuation.dose_is == "price":
        return []
    limits = [("the budget", np.ones(len(problem.everyone)), least, most)]
    if groups := problem.terms.groups:
        limits += [
            (f"the limits of the group '{name}'", (groups.of_item == k) * 1.0, floor, cap)
            for k, (name, floor, cap) in enumerate(
                zip(groups.names, groups.floors, groups.caps, strict=False)
            )
        ]
    return [
        Rule(name, "spend", weights, low, high, abs(high if np.isfinite(high) else low) or 1.0)
        for name, weights, low, high in limits
        if np.isfinite([low, high]).any()
    ]


def _surest(search: Search, today: Options, boldest: Options) -> Options:
    """Of the best plans within ever smaller moves, the one whose gain has the highest low end."""
    plans = [today, boldest]
    for share in (0.5, 0.25, 0.1):
        reach = share * abs(boldest.dose - today.dose)
        search.window = today.dose - reach, today.dose + reach
        plans.append(search.improve(today))

    def low_end(plan: Options) -> tuple[float, float]:
        kept, value = search.merit(plan)
        return kept, value - np.nan_to_num(margin(search.rows.taking(plan.row), plan.dose))

    return max(plans, key=low_end)


def _conflict(search: Search, plan: Options) -> InputError:
    """Name a smallest set of rules that cannot be kept: the deletion filter of Chinneck (1991)."""
    judge, options = search.judge, plan + search.options(search.low, search.high, _POINTS)
    sums, reached = judge.changes(plan, options)[1], judge.score(plan)[1]
    limits = judge.limits - reached

    def impossible(chosen: Ints) -> bool:
        return bool(chosen.size) and shortfall(options.item, sums[chosen], limits[:, chosen]) > 1e-6

    guilty = np.arange(len(judge.rules))
    if proven := impossible(guilty):
        for rule in guilty:
            guilty = rest if impossible(rest := guilty[guilty != rule]) else guilty
    else:
        guilty = np.flatnonzero(abs(reached - np.clip(reached, *judge.limits)) > TOLERANCE)
    named = joined((judge.rules[place].name for place in guilty), most=6)
    start = (
        "No doses within the items' limits keep"
        if proven
        else "The search found no doses that keep"
    )
    remedy = "Loosen one of these, or the items' limits, steps or ladders."
    code = "infeasible" if proven else "not_found"
    return InputError(f"{start} {named}.", remedy, code=code, option="rules")
