"""Between grids of cells, as `Range.Value2` delivers them, and DataFrames. Layout only."""

from causal_excel.cells.frames import to_frame
from causal_excel.cells.grids import Grid, to_grid
from causal_excel.cells.origin import Origin
from causal_excel.cells.spills import to_cells

__all__ = ["Grid", "Origin", "to_cells", "to_frame", "to_grid"]
