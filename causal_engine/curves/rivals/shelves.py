"""From a study to its shelves' rivalry, before the own curves are fitted and after."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.rivals.layout import Layout, lay_out
from causal_engine.curves.rivals.rivalry import Rivalry, rivalry_of
from causal_engine.curves.rivals.system import fit_system
from causal_engine.curves.settings import Settings
from causal_engine.curves.shaping.choice import AUTO
from causal_engine.curves.tasks import beside_time
from causal_engine.curves.today import Window
from causal_engine.findings import Finding, InputError, listing
from causal_engine.learning.links import LOG
from causal_engine.options import spelling
from causal_engine.response import ResponseCurves
from causal_engine.response.shelf import Coefficients, Shelf
from causal_engine.study import DoseStudy
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.places import brief
from causal_engine.tables.values import labels

MOST_ITEMS = 3_000  # on one shelf, where every pair is screened
# Under these chances, of the shelf's diversion and of any pair's, the items are planned apart.
_SHELF_CHANCE, _PAIR_CHANCE = 0.45, 0.8
_SLIGHT = 0.02  # rivals that move log outcomes by less do not settle that effects multiply
_LOSSES = 0.1  # of the positive outcomes: negative ones up to this are taken as returns
_FAINT = 0.004  # a pair's effect, with its error, that is not worth carrying
_TIED = 0.98  # the correlation of log prices above which they cannot be told apart


@dataclass(frozen=True, eq=False)
class Found:
    """One shelf."""

    layout: Layout
    rivalry: Rivalry
    alike: Ints  # items with one code have always moved together

    @property
    def tied(self) -> Ints:
        """Those that plans keep in step, which only prices are."""
        return self.alike if self.rivalry.falling else np.arange(len(self.alike))

    @property
    def competes(self) -> bool:
        """Whether the data leave rivalry likely enough to allow for."""
        rivalry = self.rivalry
        likely = rivalry.chance > _SHELF_CHANCE or rivalry.close.max() > _PAIR_CHANCE
        return bool(likely and self.alike.any())


@dataclass(frozen=True, eq=False)
class Shelves:
    """The shelves of a study."""

    study: DoseStudy
    found: tuple[Found, ...]

    def held(self, settings: Settings) -> tuple[Settings, Floats | None]:
        """How to fit the own curves: net of what rivals did to each row's log outcome."""
        offset = np.zeros(len(self.study.y))
        for shelf in self.found:
            if shelf.competes:
                offset[shelf.layout.rows] = shelf.rivalry.offset[shelf.layout.place]
        if not offset.any():
            return settings, None
        if settings.link == AUTO and offset.std() >= _SLIGHT and self.study.y.min() >= 0:
            settings = replace(settings, link=LOG.name)
        return settings, offset

    def shelf(self, curves: ResponseCurves) -> Shelf | None:
        """For the items that got a curve. Where a shelf does not compete, only errors are kept."""
        if not self.found or curves.recent is None:
            return None
        count, recent = len(self.study.items), curves.recent
        position = {item: place for place, item in enumerate(self.study.items)}
        places = np.array([position[item] for item in curves.items])
        ended = [position[item] for item, why in curves.refused.items() if why.code == "ended"]
        every = Shelf.apart(count)
        by_item = {name: getattr(every, name).copy() for name in Shelf.BY_ITEM}
        by_item["group"] = every.group + len(self.found)
        by_item["usual"][places] = np.maximum(
            np.bincount(recent.item, recent.outcome) / np.bincount(recent.item), 1e-12
        )
        diversion, pairs = np.zeros((3, count)), []
        for group, found in enumerate(self.found):
            layout, rivalry, on = found.layout, found.rivalry, float(found.competes)
            items, cross = layout.items, rivalry.closeness
            share = rivalry.share * ~np.isin(items, ended)
            own = {
                "group": group,
                "share": rivalry.inside * share / (share.sum() or 1.0),
                "exponent": rivalry.exponent,
                "steadied": -on * np.log(layout.mean(np.exp(rivalry.offset), layout.recent)),
                "slope_error": rivalry.slope_error * (found.competes or rivalry.falling),
                "tied": items[np.unique(found.tied, return_index=True)[1]][found.tied],
            }
            for name, values in own.items():
                by_item[name][items] = values
            if found.alike.any():
                whole = rivalry.diversion
                # What is taken for zero is that much further from the truth.
                shared = np.copysign(np.hypot(whole.shared, (1 - on) * whole.value), whole.shared)
                diversion[:, items] = on * whole.value, shared, whole.own
                diversion[:, items] /= rivalry.inside
                kept = np.hypot(cross.value, np.hypot(cross.shared, cross.own)) > _FAINT
                ends = items[rivalry.item], items[rivalry.rival]
                pairs.append(np.array([*ends, on * cross.value, cross.shared, cross.own])[:, kept])
        if curves.lags is not None:
            by_item["immediacy"][places] = np.clip(curves.lags.shares[:, 0], 0.0, 4.0)
        item, rival, *closeness = np.hstack([np.empty((5, 0)), *pairs])
        return Shelf(
            **by_item,
            diversion=Coefficients(*diversion),
            item=item.astype(np.intp),
            rival=rival.astype(np.intp),
            closeness=Coefficients(*closeness),
        ).take(places)

    def findings(self) -> tuple[Finding, ...]:
        """Which prices cannot be told apart."""
        findings, dose = [], self.study.treatment
        for found in self.found:
            names = np.array(self.study.items, dtype=object)[found.layout.items]
            for code in np.flatnonzero(np.bincount(found.tied) > 1):
                alike = listing(map(brief, names[found.tied == code]), 3)
                whole = "their joint response" if found.tied.any() else "the shelf's response"
                message = (
                    f"'{dose}' has always moved together for {alike}, so only {whole} can be "
                    "known, not each one's own. Plans keep them in step."
                )
                remedy = "To learn more, change them at different times."
                findings.append(Finding("warning", dose, message, remedy, "tied", "rivals"))
        return tuple(findings)


def find_shelves(study: DoseStudy, window: Window | None, rivals: str) -> Shelves:
    """Fit each shelf: all items, or those that share a value of the column `rivals`."""
    column = None
    if spelling(rivals) not in (AUTO, "none") or has_column(study.data, rivals):
        column = find_column(study.data, rivals, "column of shelves")
    # A share of an outcome means nothing where much of it is negative, as a profit may be.
    usable = len(study.items) > 1 and -study.y.clip(max=0).sum() < _LOSSES * study.y.clip(0).sum()
    if column is None and spelling(rivals) == "none":
        return Shelves(study, ())
    if study.panel is None or window is None or not usable:
        if column is not None:
            raise InputError(
                "Rivals can be measured only where several items share periods, and their outcome "
                "is an amount that is not negative.",
                "Name the columns of items and periods as by and time, or set rivals=none.",
                option="rivals",
            )
        return Shelves(study, ())
    shelf = (
        np.zeros(len(study.items), dtype=np.intp) if column is None else _shelf_of(study, column)
    )
    if (largest := np.bincount(shelf + 1)[1:].max(initial=0)) > MOST_ITEMS:
        raise InputError(
            f"{largest:,} items may be rivals; the limit for one shelf is {MOST_ITEMS:,}.",
            "Set rivals to a column of their categories, or to none.",
            option="rivals",
        )
    timely, found = ~beside_time(study, study.panel), []
    for code in np.unique(shelf[shelf >= 0]):
        rows = np.flatnonzero(shelf[study.item] == code)
        if (layout := lay_out(study, study.panel, rows, window.first, timely)) is not None:
            found.append(Found(layout, rivalry_of(fit_system(layout)), _alike(layout)))
    return Shelves(study, tuple(found))


def _shelf_of(study: DoseStudy, column: pd.Series) -> Ints:
    """Each item's shelf; -1 where it has none."""
    codes, header = labels(column.iloc[study.rows])[0], str(column.name)
    shelf = np.full(len(study.items), -1)
    np.maximum.at(shelf, study.item, codes)
    if (split := (codes >= 0) & (codes != shelf[study.item])).any():
        name = brief(study.items[study.item[split][0]])
        raise InputError(
            f"'{name}' has more than one value of '{header}', so its shelf is not clear.",
            "Give each item one shelf in all its rows.",
            header,
            option="rivals",
        )
    return shelf


def _alike(layout: Layout) -> Ints:
    """A code for each set of items whose doses have kept their ratios."""
    present = layout.present.astype(np.float64)
    logs = np.log(np.where(layout.dose > 0, layout.dose, 1.0))
    moves = layout.within_store(logs[..., None], present)[..., 0] * present
    sizes = np.sum(moves**2, axis=1)
    alike = moves @ moves.T > _TIED * (sizes[:, None] + sizes) / 2 + 1e-12
    return np.asarray(connected_components(alike, directed=False)[1], dtype=np.intp)
