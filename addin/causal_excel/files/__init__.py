"""Reading tables from workbooks and text files, and writing results to new ones."""

from causal_excel.files.reading import read_graph_cells, read_sheets, read_table
from causal_excel.files.whole import whole_file
from causal_excel.files.writing import write_table

__all__ = ["read_graph_cells", "read_sheets", "read_table", "whole_file", "write_table"]
