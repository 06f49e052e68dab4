"""What the data cannot say of each channel, and which test would say the most."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc

from causal_engine.arrays import Floats
from causal_engine.findings import Finding, InputError, listing, written
from causal_engine.mix.effects import Effects
from causal_engine.mix.model.prior import SPREAD
from causal_engine.mix.model.sampler import Posterior
from causal_engine.mix.reading.history import History
from causal_engine.series.baseline import harmonics, seasons, trend

_TOGETHER = 0.85  # the correlation of two channels' effects, net of the baseline
_ALWAYS_ON = 0.25  # the lowest adstock over the mean, above which zero spend was never seen
_FOLLOWS = 4.5  # the t statistic of spend on demand, whose sd by chance is about 1.2
_CONFLICT = 3.0  # standard errors between a lift test and the fit
_BY_CHANCE = 1e-3  # that an unnamed column of no use seems to explain the outcome
_SHIFT = 1.5  # standard errors by which it must move a return to be asked about


@dataclass(frozen=True, eq=False)
class Evidence:
    """How far one channel's figures can be trusted."""

    group: tuple[Effects, ...]  # the channels that were bought with it, itself included
    shown: bool  # whether its group's 95% interval leaves out zero
    from_data: float  # the share of the prior's variance that is gone
    always_on: bool
    follows_demand: bool

    @property
    def total(self) -> Floats:
        """Draws of the group's effect."""
        return np.asarray(np.sum([member.total for member in self.group], axis=0))

    @property
    def cost(self) -> float:
        """The group's spend."""
        return sum(member.channel.cost for member in self.group)


def weigh(
    history: History, effects: Sequence[Effects], posterior: Posterior, *, randomised: bool
) -> list[Evidence]:
    """The evidence on each channel, in the model's order."""
    likelihood = posterior.likelihood
    rows = likelihood.whiten(np.array([each.signal for each in effects]))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300
    # A test tells a channel from those that it was bought with.
    untested = ~np.isin(range(len(effects)), [t.channel for t in likelihood.data.experiments])
    alike = (rows @ rows.T > _TOGETHER) & np.outer(untested, untested)
    groups = connected_components(alike)[1]
    demand = likelihood.data.outcome - np.sum([each.signal for each in effects], axis=0)
    demand = demand - likelihood.feature_effects(demand[None])[0]
    evenly = posterior.prior.shares / posterior.prior.shares.sum() * posterior.shares.sum(0).mean()
    found = []
    for place, each in enumerate(effects):
        shares, together = posterior.shares[place], groups == groups[place]
        expected = max(shares.mean(), evenly[place])
        vague = np.exp((SPREAD * posterior.prior.looseness[place]) ** 2)
        vague = expected**2 * (vague / (1 - posterior.prior.useless) - 1)
        found.append(
            Evidence(
                tuple(compress(effects, together)),
                bool(np.quantile(posterior.shares[together].sum(axis=0), 0.025) > 0),
                float(np.clip(1 - shares.var() / vague, 0, 1)),
                bool(np.quantile(each.carried, 0.03) > _ALWAYS_ON * each.carried.mean()),
                not randomised and _follows(history, each.channel.activity, demand) > _FOLLOWS,
            )
        )
    return found


def doubts(each: Effects, evidence: Evidence, word: str) -> list[Finding]:
    """What to tell the reader about one channel."""
    name, found = str(each.channel.name), []

    def say(code: str, message: str, remedy: str = "", *, warn: bool = True) -> None:
        found.append(Finding("warning" if warn else "note", name, message, remedy, code, item=name))

    if len(evidence.group) > 1:
        paid = not np.isnan(evidence.cost)
        mean, low, high = (
            written(value / (evidence.cost if paid else 1), 3)
            for value in (evidence.total.mean(), *np.quantile(evidence.total, [0.025, 0.975]))
        )
        names = listing(sorted(str(member.channel.name) for member in evidence.group))
        say(
            "together",
            f"{names} were bought together, so only their sum is known: "
            f"{'a return' if paid else 'an effect'} of {mean} ({low} to {high}).",
            "Move one without the other for a while.",
        )
    if not evidence.shown:
        message = f"There is no evidence of an effect of '{name}', so plans give it no more money."
        say("no_evidence", message, "A lift test would tell.")
    if evidence.follows_demand:
        say(
            "follows_demand",
            f"Spend on '{name}' rises when demand does, so its return is probably too high, and "
            "plans give it no more money.",
            "Add what its buyers watch as a feature, or give a lift test.",
        )
    if evidence.always_on and evidence.shown:
        say(
            "always_on",
            f"'{name}' ran in every {word}, so its average return rests on the assumed shape of "
            "its curve. Go by its marginal return.",
            warn=False,
        )
    return found


def conflicts(effects: Sequence[Effects], posterior: Posterior) -> list[Finding]:
    """The lift tests that the fit could not be brought to agree with."""
    likelihood, found = posterior.likelihood, []
    for test in likelihood.data.experiments:
        each, pressure = effects[test.channel], likelihood.data.pressures[test.channel]
        totals = likelihood.totals(test.channel, pressure.effects(each.shapes))
        expected = posterior.shares[test.channel, posterior.sample] / totals
        expected = np.mean(expected * likelihood.lift(test, each.shapes))
        if abs(expected - test.effect) > _CONFLICT * test.error:
            name = str(each.channel.name)
            message = (
                f"The history shows {'more' if abs(expected) > abs(test.effect) else 'less'} of an "
                f"effect of '{name}' than its lift test allows, and the result lies between them."
            )
            remedy = "Check the test's dates, spend and total, and look for a missing feature."
            found.append(Finding("warning", name, message, remedy, "test_conflict", "tests", name))
    return found


def outliers(history: History, posterior: Posterior) -> list[Finding]:
    """The periods that nothing in the table explains."""
    likelihood, axis = posterior.likelihood, history.axis
    if not (periods := likelihood.data.periods[likelihood.common.outliers].tolist()):
        return []
    message = (
        f"Nothing in the table explains '{history.header}' in {listing(map(axis.name, periods))}, "
        f"so such {axis.word}s count for little."
    )
    remedy = "If they were holidays or promotions, mark them in a column and make it a feature."
    return [Finding("note", history.header, message, remedy, "outliers")]


def omitted(history: History, effects: Sequence[Effects], posterior: Posterior) -> list[Finding]:
    """The unnamed columns that explain what the mix leaves. Asks if one would move a return."""
    likelihood, found = posterior.likelihood, []
    signals = np.array([each.signal for each in effects])
    media = likelihood.whiten(signals).T
    left = likelihood.whiten((likelihood.data.outcome - signals.sum(axis=0))[None])[0]
    # Ridge regression on the channels' effects, each of which may be out by about its own size.
    spread = np.linalg.inv(media.T @ media + np.eye(len(signals)))
    for header, columns in history.unnamed.items():
        rows = likelihood.whiten(columns).T
        taken = spread @ media.T @ rows
        information = rows.T @ (rows - media @ taken)
        sizes = np.linalg.pinv(information, 1e-6, hermitian=True) @ (rows.T @ left)
        if chdtrc(len(sizes), sizes @ information @ sizes) < _BY_CHANCE:
            shifts = abs(taken @ sizes) / np.sqrt(np.diag(spread))
            name = effects[int(shifts.argmax())].channel.name
            seen = f"'{header}' moves with '{history.header}' but is not a feature, so"
            remedy = "Make it a feature or a channel. If spend changes it, list it as afterwards."
            if shifts.max() > _SHIFT:
                message = f"{seen} the return of '{name}' may be wrong."
                raise InputError(message, remedy, header, code="omitted", option="features")
            message = f"{seen} ranges may be too wide."
            found.append(Finding("note", header, message, remedy, "omitted", "features"))
    return found


def worth_of_tests(marginals: Floats, spends: Floats) -> Floats:
    """By channel, the expected value of perfect information on whether to move half its spend.

    `marginals` has a row of draws a channel. The money would come from, or go to, all the others.
    """
    if len(spends) == 1:
        return np.zeros(1)
    rest = spends.sum() - spends
    edges = marginals.T - (spends @ marginals - spends[:, None] * marginals).T / (rest + 1e-300)
    wrong = np.minimum(np.maximum(edges, 0).mean(axis=0), np.maximum(-edges, 0).mean(axis=0))
    return np.asarray(np.minimum(spends, rest) * wrong)


def _follows(history: History, activity: Floats, demand: Floats) -> float:
    """The t statistic of spend on the demand before it, given its own past, trend and season."""
    count, spend = len(history.axis), activity / (activity.mean(axis=1, keepdims=True) + 1e-300)
    demand = np.nan_to_num(demand - np.nanmean(demand, axis=1, keepdims=True))
    weekday = harmonics(count, round(1 / history.weeks, 6), 3 * (history.axis.length > 1))
    calendar = np.hstack([trend(count, 1), seasons(count, history.axis.length, 3), weekday])[3:]
    past = [spend[:, 3 - lag : count - lag] - 1 for lag in (1, 2)]
    earlier = sum(demand[:, 3 - lag : count - lag] for lag in (1, 2, 3))
    # Units' rows share shocks, so they are added up first.
    own = [history.sizes @ column for column in (earlier, *past, spend[:, 3:] - 1)]
    x = np.column_stack([*own[:-1], np.ones(len(calendar)), calendar])
    if len(x) < 2 * x.shape[1]:
        return 0.0
    inverse = np.linalg.pinv(x / (np.linalg.norm(x, axis=0) + 1e-300))
    left = own[-1] - x / (np.linalg.norm(x, axis=0) + 1e-300) @ (inverse @ own[-1])
    error = np.linalg.norm(inverse[0] * left) * np.sqrt(len(x) / (len(x) - x.shape[1]))
    return float(inverse[0] @ own[-1] / (error + 1e-300))
