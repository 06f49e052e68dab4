"""The one Python process that answers the formulas of every workbook (Windows).

xlwings' DLL starts it on the first formula, and Windows ends it when Excel closes.
"""

import os
import sys

from causal_excel.host.bridge import load_xlwings
from causal_excel.host.log import explain


def main() -> None:
    """Serve under the COM class that the DLL named on the command line."""
    try:
        _mend_environment()
        load_xlwings().serve(sys.argv[1])
    except Exception as error:
        sys.exit(explain(error, "server"))


def _mend_environment() -> None:
    """The DLL passes the environment on as ANSI text, which spoils a home folder like Łukasz."""
    import win32api
    import win32profile
    import win32security

    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    true_values = win32profile.CreateEnvironmentBlock(token, False)
    os.environ.update({name: text for name, text in true_values.items() if not text.isascii()})
