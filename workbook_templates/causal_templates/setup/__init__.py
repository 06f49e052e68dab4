"""The Setup sheet: its fields, their place on the sheet, and reading them back."""

from causal_templates.setup.fields import FIELDS, FORMAT, KINDS, Field, Kind
from causal_templates.setup.layout import SHEET, Cell, Layout, lay_out
from causal_templates.setup.reading import is_setup, read_setup, review_setup
from causal_templates.setup.settings import Settings

__all__ = [
    "FIELDS",
    "FORMAT",
    "KINDS",
    "SHEET",
    "Cell",
    "Field",
    "Kind",
    "Layout",
    "Settings",
    "is_setup",
    "lay_out",
    "read_setup",
    "review_setup",
]
