"""What a table of points carries beside the curves: today, the lags, the stock and the draws.

The writer and the reader stand together. An item's figures are repeated on each of its rows, so
that sorting or filtering the table loses nothing.
"""

from typing import Any

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError
from causal_engine.response.history import Lags
from causal_engine.response.keyed import Keyed, figures
from causal_engine.response.today import Today, binned

# Workbooks may hold pasted points with noise: columns, which nothing needs.
PREFIXES = ("today:", "lag:", "advised:", "stock:", "draw:", "noise:")
_BY_ITEM = (
    *("dose", "paid", "outcome", "effect", "current", "moved"),
    *("share_on", "shallowest", "deepest", "length", "stores", "alike"),
)


def carried_columns(
    grid: Floats,
    today: Today | None,
    lags: Lags | None,
    advised: Floats | None,
    drawn: Floats | None,
    draws: int,
) -> dict[str, Any]:
    """The columns for points at `grid`, which has a row an item."""
    place = np.repeat(np.arange(len(grid)), grid.shape[1])
    columns: dict[str, Any] = {}
    if today:
        for name in ("window", "shared", "periods"):
            columns[f"today:{name}"] = np.full(grid.size, getattr(today, name))
        for name in _BY_ITEM:
            if not np.isnan(values := getattr(today, name)).all():
                columns[f"today:{name}"] = values[place]
        item = np.repeat(np.arange(len(grid)), today.doses.shape[1])
        columns["today:weight"] = binned(
            item, today.doses.ravel(), today.weights.ravel(), grid
        ).ravel()
    if lags:
        columns["lag:adstock"] = lags.adstock[place]
        if lags.multiplies is not None:
            columns["lag:multiplies"] = lags.multiplies[place]
        columns |= {f"lag:{lag}": shares[place] for lag, shares in enumerate(lags.shares.T)}
    if advised is not None:
        columns |= {"advised:min": advised[0, place], "advised:max": advised[1, place]}
    if drawn is not None:
        for number, draw in enumerate(_condensed(drawn, draws).swapaxes(0, 1), 1):
            columns[f"draw:{number}"] = draw.ravel()
    return columns


def stock_columns(stock: Floats | None, count: int) -> dict[str, Floats]:
    """For `count` points an item. A blank is a stock that never runs out."""
    if stock is None:
        return {}
    shown = np.where(np.isinf(stock), np.nan, stock).T
    return {f"stock:{number}": np.repeat(each, count) for number, each in enumerate(shown, 1)}


def read_stock(table: Keyed, first: Ints) -> Floats | None:
    """From the `first` row of each item."""
    stock = np.array([figures(cells)[first] for cells in table.family("stock:").values()])
    return None if np.isnan(stock).all() else np.where(np.isnan(stock), np.inf, stock).T


def read_carried(
    table: Keyed, rows: Ints, item: Ints, dose: Floats
) -> tuple[Today | None, Lags | None, Floats | None, Floats | None]:
    """Today, the lags, the advised doses and the draws (a row each), for points sorted by item."""
    first = rows[np.flatnonzero(np.diff(item, prepend=-1))]
    lagged = {name: figures(cells)[first] for name, cells in table.family("lag:").items()}
    lags = None
    if numbered := sorted(int(name) for name in lagged if name.isdecimal()):
        shares = np.zeros((len(first), numbered[-1] + 1))
        shares[:, numbered] = np.nan_to_num([lagged[str(lag)] for lag in numbered]).T
        # A curve that was typed in below fitted ones has its whole effect at once.
        shares[:, 0] += ~shares.any(axis=1)
        if not np.allclose(shares.sum(axis=1), 1, atol=0.02):
            raise _incomplete("lag:")
        adstock, multiplies = (
            np.nan_to_num(lagged.get(name, np.zeros(len(first))))
            for name in ("adstock", "multiplies")
        )
        lags = Lags(shares, adstock, multiplies == 1)
    advised = np.array([table.figures(f"advised:{end}")[first] for end in ("min", "max")])
    drawn = np.array([figures(cells)[rows] for cells in table.family("draw:").values()])
    return (
        _read_today(table, rows, first, item, dose) if table.family("today:") else None,
        lags,
        None if np.isnan(advised).all() else advised,
        None if np.isnan(drawn).all() else drawn,
    )


def _read_today(table: Keyed, rows: Ints, first: Ints, item: Ints, dose: Floats) -> Today:
    found = table.family("today:")
    if not found.keys() >= {"window", "shared", "periods", "weight", *_BY_ITEM[:6]}:
        raise _incomplete("today:")
    turn = np.arange(len(item)) - np.searchsorted(item, item)
    doses = np.repeat(dose[turn == 0, None], turn.max() + 1, axis=1)
    weights = np.zeros(doses.shape)
    doses[item, turn], weights[item, turn] = dose, np.nan_to_num(figures(found["weight"])[rows])
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    return Today(
        window=next((text for text in found["window"] if isinstance(text, str)), ""),
        shared=bool((figures(found["shared"]) == 1).any()),
        periods=int(np.nanmax(figures(found["periods"]), initial=0)),
        doses=doses,
        weights=weights,
        **{name: table.figures(f"today:{name}")[first] for name in _BY_ITEM},
    )


def _incomplete(prefix: str) -> InputError:
    return InputError(
        f"The curves table has only some of its {prefix} columns.",
        "Select the whole table: for a formula's result, its first cell followed by #.",
        option="curves",
    )


def _condensed(drawn: Floats, count: int) -> Floats:
    """Fewer draws with the same mean and, as far as their number allows, the same covariance.

    They mix the leading principal components evenly, and each item keeps its total variance.
    """
    have = drawn.shape[1]
    if not 2 <= count < have or not np.isfinite(drawn).all():
        return drawn[:, :count]
    mean = drawn.mean(axis=1, keepdims=True)
    errors = drawn - mean
    flat = errors.swapaxes(0, 1).reshape(have, -1)
    axes = np.linalg.eigh(flat @ flat.T)[1][:, :-count:-1]
    axes *= np.where(axes[0] < 0, -1, 1)
    cosines = np.cos(np.pi / count * np.outer(np.arange(count) + 0.5, np.arange(1, count)))
    mixed = cosines @ axes.T @ errors
    wanted, got = (np.sum(x * x, axis=(1, 2)) / (x.shape[1] - 1) for x in (errors, mixed))
    return np.asarray(mean + mixed * np.sqrt(wanted / np.maximum(got, 1e-300))[:, None, None])
