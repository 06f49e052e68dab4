"""Where and when the change was live, from a yes/no column, starting dates, or a list of names."""

import difflib
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import Finding, InputError, listing
from causal_engine.study.arms import read_arms
from causal_engine.study.panel import Panel
from causal_engine.study.selection import Selection
from causal_engine.tables.distinct import is_placeholder
from causal_engine.tables.headers import fold
from causal_engine.tables.numerals import numeral
from causal_engine.tables.places import name_cells
from causal_engine.tables.values import errors, label_key, labels

Units = Iterable[Hashable] | Hashable | None

_NEVER = ("never", "none", "control", "not yet", "no", "0", "inf")


@dataclass(frozen=True, eq=False)
class Layout:
    """The rows in use as a panel, with their units' names."""

    selection: Selection
    rows: Ints
    panel: Panel
    names: tuple[Hashable, ...]
    unit_header: str

    def find(self, wanted: Units, option: str) -> Bools:
        """Which units a list, or text with commas or semicolons, names."""
        places = {label_key(name): place for place, name in enumerate(self.names)}
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        listed = list(cast(Iterable[Hashable], wanted if several else [wanted]))
        if (
            len(listed) == 1
            and isinstance(text := listed[0], str)
            and label_key(text) not in places
        ):
            listed = [*text.split(";" if ";" in text else ",")]
        found = np.zeros(len(self.names), dtype=bool)
        for name in listed:
            if (key := label_key(name)) in places:
                found[places[key]] = True
            elif key is not None:
                known = {fold(one): one for one in self.names}
                near = difflib.get_close_matches(fold(name), known, n=1)
                raise InputError(
                    f"'{str(name).strip()}', given as {option}, is not in '{self.unit_header}'.",
                    f"Did you mean '{known[near[0]]}'?"
                    if near
                    else f"It has {listing(self.names)}.",
                    self.unit_header,
                    option=option,
                )
        return found


def read_live(
    layout: Layout,
    treatment: pd.Series | None,
    changed: Units,
    start: Hashable,
    end: Hashable,
    control: Hashable,
) -> tuple[Bools, Bools]:
    """Grids of where the change was live, and of periods in the middle of which it began."""
    axis, time = layout.panel.axis, np.arange(len(layout.panel.axis))
    if treatment is not None and changed is not None:
        raise InputError("Both treatment and changed are given.", "Keep one.", option="changed")
    if treatment is not None:
        state = _read_column(layout, treatment, control)
    elif changed is not None:
        state = np.repeat(layout.find(changed, "changed")[:, None], len(time), axis=1)
    elif start is not None and len(layout.names) == 1:
        state = np.ones((1, len(time)), dtype=bool)
    else:
        raise InputError(
            "Nothing says which units changed, or when.",
            "Name a treatment column (yes and no, or starting dates), or give changed and start.",
            option="treatment",
        )
    lasting = state.dtype == bool and bool((state == state[:, :1]).all())
    if start is not None:
        if not lasting:
            message = "The treatment column says when each unit changed, and so does start."
            raise InputError(message, "Leave start out.", option="start")
        state = np.where(state[:, 0], _position(layout, start, "start"), np.inf)
    elif changed is not None:
        message = "The units that changed are given, but not when."
        raise InputError(message, "Give the first period of the change as start.", option="start")
    elif lasting and state.any():
        raise InputError(
            "The changed units are changed from the first period, so nothing shows how they "
            "did before.",
            "Give the date of the change as start, or add rows from before it.",
            option="start",
        )
    partly = np.zeros((len(layout.names), len(time)), dtype=bool)
    if state.dtype != bool:
        partly = (time < state[:, None]) & (state[:, None] < time + 1)
        state = time >= state[:, None]
    if end is not None:
        state = (state > 0) & (time <= _position(layout, end, "end"))
    if partly.any():
        message = f"A {axis.word} in which the change began part of the way through is left out."
        layout.selection.findings.append(Finding("note", axis.header, message))
    return np.asarray(state, dtype=bool), partly


def _position(layout: Layout, value: Hashable, option: str) -> float:
    axis = layout.panel.axis
    span = f"'{axis.header}' runs from {axis.name(0)} to {axis.name(len(axis) - 1)}."
    position = np.nan
    with suppress(InputError):
        position = axis.position(value, option)
    if np.isnan(position):
        message = f"The {option} '{value}' cannot be read as one period."
        raise InputError(message, f"Write it like these: {span}", option=option)
    if position < 0 or (option == "start" and position > len(axis) - 1):
        raise InputError(f"The {option} '{value}' is outside the table.", span, option=option)
    return position


def _read_column(layout: Layout, column: pd.Series, control: Hashable) -> Bools | Floats:
    """A grid of yes and no, or each unit's starting position."""
    panel, cells = layout.panel, column.iloc[layout.rows]
    if (broken := errors(cells)).any():
        message = f"'{column.name}' is an error in {name_cells(cells, broken)}."
        raise InputError(
            message, "Mend it, or leave it blank if nothing changed.", str(column.name)
        )
    codes, names = labels(cells)
    grid = panel.grid(np.where(codes >= 0, codes, np.nan))
    steady = not (np.fmax.reduce(grid, axis=1) > np.fmin.reduce(grid, axis=1)).any()
    read = [numeral(name) for name in names]
    answers = [number.point if number else np.nan for number in read]
    if control is None and set(answers) <= {0.0, 1.0}:
        # Beside an explicit no, a blank is unknown, and the unit stays as it was.
        on = np.append(answers, np.nan if 0.0 in answers else 0.0)[codes]
    elif steady and control is None and (starts := _starts(layout, names, grid)) is not None:
        return starts
    else:
        on = _two_labels(layout, column, codes, names, grid, control)
    held = pd.DataFrame(panel.grid(on)).ffill(axis=1).bfill(axis=1)
    return np.asarray(held.to_numpy() > 0)


def _starts(layout: Layout, names: tuple[Hashable, ...], grid: Floats) -> Floats | None:
    dated = np.array([fold(name) not in _NEVER and not is_placeholder(name) for name in names])
    if not any(character.isdigit() for name in np.array(names)[dated] for character in str(name)):
        return None
    given = pd.Series(names, name="start", dtype=object)[dated]
    positions = np.full(len(names) + 1, np.inf)
    positions[:-1][dated] = layout.panel.axis.positions(given)
    if np.isnan(positions).any():
        name = names[int(np.isnan(positions).argmax())]
        raise InputError(
            f"The start '{name}' is not a period like those of '{layout.panel.axis.header}'.",
            "Write it as they are, or leave it blank for a unit that did not change.",
            option="treatment",
        )
    codes: Ints = np.nan_to_num(np.fmax.reduce(grid, axis=1), nan=-1).astype(np.intp)
    return positions[codes]


def _two_labels(
    layout: Layout,
    column: pd.Series,
    codes: Ints,
    names: tuple[Hashable, ...],
    grid: Floats,
    control: Hashable,
) -> Floats:
    """1 for the label that means changed. Unless told, the other is what every unit began with."""
    if len(names) > 2:
        raise InputError(
            f"'{column.name}' has {len(names):,} values ({listing(names, 3)}), so it is neither a "
            "yes or no nor each unit's starting date.",
            "Test one change at a time. For an amount that varies, fit curves.",
            str(column.name),
            option="treatment",
        )
    if len(names) == 1 and control is None:
        return (codes >= 0).astype(float)
    opening = np.unique(grid[:, 0][~np.isnan(grid[:, 0])])
    if control is None and len(opening) == 1:
        control = names[int(opening[0])]
    selection = layout.selection
    arms = read_arms(selection, selection.cells(column), control, None)[0][layout.rows]
    return np.where(selection.used[layout.rows], arms, np.nan)
