"""Everything that touches Excel: the add-in's VBA, its two Python processes, and installing it.

A formula goes from its VBA wrapper through xlwings' DLL to `server`, and on to `udfs`. A ribbon
button starts a `worker`, which runs one of the `actions`. Importing this package, or any module
in it but `udfs`, does not import xlwings.
"""
