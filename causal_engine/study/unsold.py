"""Rows whose price is 0 only because nothing was sold, or because it was not recorded."""

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import Finding
from causal_engine.study.residuals import codes_of, means
from causal_engine.study.selection import Selection

_CLEAR = 2.0  # standard errors
_CLOSE = 0.3  # the spread of prices' logarithms: counts of messages or days spread more


def skip_unpriced(selection: Selection, header: str, doses: Floats, y: Floats, item: Ints) -> None:
    """Leave out doses of 0 that bring no more than usual, if elsewhere a lower dose brings more."""
    zero, priced = selection.used & (doses == 0), selection.used & (doses > 0) & (y > 0)
    if not zero.any() or not priced.any():
        return
    own = codes_of(item[priced])
    price, sold = (logs - means(own, logs)[own] for logs in np.log([doses[priced], y[priced]]))
    # Where the zeros sold something, they may be the weeks between flights, so more is asked.
    clear = _CLEAR * (2 if y[zero].any() else 1)
    if price @ sold >= -clear * (price.std() + 1e-9) * np.linalg.norm(sold):
        return
    seen = "nothing was sold in any of them"
    if y[zero].any():
        # On a straight line, a true 0 such as free delivery adds the elasticity times the usual.
        usual = means(item, np.where(priced, y, 0.0)) / np.maximum(
            means(item, priced.astype(np.intp)), 1e-300
        )
        halfway = usual[item[zero]].sum() * (1 - price @ sold / (price @ price) / 2)
        if price.std() > _CLOSE or y[zero].sum() > halfway:
            return
        seen = "they sold about as usual"
    message = (
        f"'{header}' is 0 in {zero.sum():,} of the rows, and {seen}. "
        "That is no price, so they are left out."
    )
    remedy = "If it was on sale then, fill in its price."
    selection.findings.append(Finding("note", header, message, remedy, code="unpriced"))
    selection.skip(zero, f"Left out: '{header}' is 0, which is no price.")
