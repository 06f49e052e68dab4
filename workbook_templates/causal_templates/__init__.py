"""The three jobs as workbooks."""
