"""What the ribbon's buttons do, in the worker."""

from pathlib import Path

from causal_engine.findings import InputError
from causal_engine.options import choose
from causal_engine.progress import Progress
from causal_excel import jobs
from causal_excel.host import bridge
from causal_excel.host.jobfiles import Request, Status
from causal_excel.host.live import insert_formulas
from causal_excel.host.selftest import self_test
from causal_excel.host.setup_sheet import add_setup, find_setup, run_setup, selected_table
from causal_templates.setup import KINDS, Kind


def perform(request: Request, folder: Path, progress: Progress) -> Status:
    """Do what was asked, with any files in `folder`, and say what is left for VBA to do."""
    if request.action == "ping":
        bridge.load_xlwings()
        return Status("done")
    if request.action in KINDS:
        return _start(choose("template", request.action, KINDS), request, folder, progress)
    book = bridge.attach(request)
    # Excel names the workbook that it makes from this file after it.
    results = folder / "Results.xlsx"
    if request.action == "selftest":
        verdict = self_test(
            book, results, progress, formulas=bool(request.window and request.spills)
        )
        return (
            Status("copy", verdict, str(results)) if results.exists() else Status("done", verdict)
        )
    setup = find_setup(book, request.sheet)
    if request.action == "formulas":
        if not request.spills:
            raise InputError(
                "Insert formulas needs Excel 2021 or Microsoft 365, where results spill.",
                "Use Run, or enter a CAUSAL_ formula over a range with Ctrl+Shift+Enter.",
            )
        insert_formulas(setup, progress)
        return Status("done")
    run_setup(setup, results, progress, check_only=request.action == "check")
    return Status("copy", "", str(results))


def _start(kind: Kind, request: Request, folder: Path, progress: Progress) -> Status:
    if request.selection:
        sheet = bridge.attach(request).sheets[request.sheet]
        if table := selected_table(sheet, request.selection):
            progress("Adding the Setup sheet", 0)
            reference, cells = table
            add_setup(kind, cells, {"data": reference})
            return Status("done")
    progress("Making the sample", 0)
    sample = folder / f"{kind.title()}.xlsx"
    jobs.new(kind, None, sample, progress=progress)
    return Status("done", "", str(sample))
