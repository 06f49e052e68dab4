Option Explicit
Option Private Module

' The ribbon's buttons. A job runs in a Python process of its own, which this module starts and
' then watches once a second. The job's request file is its flag: removing it ends the job.
' jobfiles.py describes the lines of the request and of the status.

Private Const SILENT_POLLS_ALLOWED As Long = 180

Private job As String
Private jobBook As Workbook
Private nextPoll As Date
Private lastStatus As String
Private silentPolls As Long
Private formerStatusBar As Variant

Public Sub CausalExcel_OnAction(control As IRibbonControl)
    CausalExcel_Act control.Tag
End Sub

Public Sub CausalExcel_Act(ByVal action As String)
    On Error GoTo failed
    If action = "help" Then
        ShowHelp
    ElseIf action = "cancel" Then
        If job = "" Then Say "Nothing is running."
        EndJob
    ElseIf Not HAS_FORMULAS And (action = "formulas" Or action = "links") Then
        Say NO_FORMULAS
    ElseIf job <> "" Then
        Say "A job is still running. Wait for it, or press Cancel."
    ElseIf ActiveWorkbook Is Nothing And NeedsWorkbook(action) Then
        Say "Open a workbook first. If it is in Protected View, press Enable Editing."
    ElseIf action = "links" Then
        RepairLinks ActiveWorkbook
    Else
        BeginJob action
    End If
    Exit Sub
failed:
    GiveUp Explain(Err.Number, Err.Description)
End Sub

Public Sub CausalExcel_Poll()
    Dim status As String, fields() As String
    nextPoll = 0
    If job = "" Then Exit Sub
    On Error GoTo failed
    status = ReadText(JobPath(job & ".status"))
    If status = "" Or status = lastStatus Then
        silentPolls = silentPolls + 1
    Else
        silentPolls = 0
        lastStatus = status
        fields = Split(status, vbLf)
        If fields(1) <> "working" Then
            Finish fields(1), fields(2), fields(3)
            Exit Sub
        End If
        Application.StatusBar = TITLE & ": " & fields(2)
    End If
    If silentPolls < SILENT_POLLS_ALLOWED Then
        SchedulePoll
    Else
        GiveUp "Python has stopped answering. Run causal-excel doctor in a terminal."
    End If
    Exit Sub
failed:
    GiveUp Explain(Err.Number, Err.Description)
End Sub

' Excel calls this as it closes. A poll left waiting would open the add-in again.
Public Sub Auto_Close()
    EndJob
End Sub

Private Function NeedsWorkbook(ByVal action As String) As Boolean
    NeedsWorkbook = InStr(" check run formulas links ", " " & action & " ") > 0
End Function

Private Sub BeginJob(ByVal action As String)
    If action = "selftest" Then Workbooks.Add
    Set jobBook = ActiveWorkbook
    formerStatusBar = Application.StatusBar
    lastStatus = ""
    silentPolls = 0
    ' Digits alone, since this name is all that reaches the command line.
    Randomize
    job = Format$(Now, "yyyymmddhhnnss") & CStr(Int(Rnd * 1000000))
    WriteText JobPath(job & ".request"), RequestText(action)
    StartWorker job
    Application.StatusBar = TITLE & ": Starting"
    SchedulePoll
End Sub

Private Function RequestText(ByVal action As String) As String
    Dim handle As String, bookName As String, sheetName As String, chosen As String
    Dim spills As Boolean
    If Not jobBook Is Nothing Then
        handle = WindowHandle()
        bookName = jobBook.Name
        sheetName = jobBook.ActiveSheet.Name
        If TypeName(Selection) = "Range" Then chosen = Selection.Areas(1).Address
        spills = Not IsError(ThisWorkbook.Worksheets(1).Evaluate("SUM(SEQUENCE(2))"))
    End If
    RequestText = Join(Array(action, handle, bookName, sheetName, chosen, IIf(spills, "1", "")), vbLf)
End Function

Private Sub SchedulePoll()
    nextPoll = Now + TimeSerial(0, 0, 1)
    Application.OnTime nextPoll, PollMacro()
End Sub

Private Function PollMacro() As String
    PollMacro = "'" & ThisWorkbook.Name & "'!CausalExcel_Poll"
End Function

Private Sub Finish(ByVal state As String, ByVal message As String, ByVal path As String)
    Dim made As Workbook
    ' Add, unlike Open, gives an unsaved copy, so the worker's file can be removed.
    If path <> "" Then Set made = Workbooks.Add(path)
    If state = "copy" Then
        If Not CopiedInto(made, jobBook) Then message = "The results are in a new workbook, " & _
            "because yours is closed, protected or in the old .xls format."
    End If
    EndJob
    If message <> "" Then Say message
End Sub

' Excel gives a copy a new name if its own is taken, so no sheet is replaced.
Private Function CopiedInto(ByVal results As Workbook, ByVal book As Workbook) As Boolean
    Dim updating As Boolean, alerts As Boolean, events As Boolean, held As Long
    updating = Application.ScreenUpdating
    alerts = Application.DisplayAlerts
    events = Application.EnableEvents
    On Error GoTo restore
    Application.ScreenUpdating = False
    Application.DisplayAlerts = False
    Application.EnableEvents = False
    held = book.Sheets.Count
    results.Sheets.Copy After:=book.Sheets(held)
    CopiedInto = True
    results.Close False
    book.Activate
    ' Selecting one sheet ungroups the copies; typing in a group would change them all.
    book.Sheets(held + 1).Select
restore:
    Application.ScreenUpdating = updating
    Application.DisplayAlerts = alerts
    Application.EnableEvents = events
End Function

Private Sub GiveUp(ByVal message As String)
    EndJob
    Say message
End Sub

Private Sub EndJob()
    If job = "" Then Exit Sub
    ' Each step is worth taking even if the one before it failed.
    On Error Resume Next
    If nextPoll <> 0 Then Application.OnTime nextPoll, PollMacro(), , False
    RemoveFile JobPath(job & ".request")
    Application.StatusBar = formerStatusBar
    nextPoll = 0
    job = ""
    Set jobBook = Nothing
End Sub

' A saved workbook remembers where the add-in was on the computer that saved it.
Private Sub RepairLinks(ByVal book As Workbook)
    Dim sources As Variant, source As Variant, leaf As String, repaired As Long
    sources = book.LinkSources(xlExcelLinks)
    If IsArray(sources) Then
        For Each source In sources
            leaf = Mid$(source, InStrRev(Replace(source, "/", "\"), "\") + 1)
            If LCase$(leaf) = LCase$(ThisWorkbook.Name) And source <> ThisWorkbook.FullName Then
                book.ChangeLink source, ThisWorkbook.FullName, xlLinkTypeExcelLinks
                repaired = repaired + 1
            End If
        Next source
    End If
    If repaired = 0 Then
        Say "No link needed repair."
    Else
        Say "The CAUSAL_ formulas now use the add-in on this computer."
    End If
End Sub

' Help is held in VBA so that it opens even when Python does not start.
Private Sub ShowHelp()
    Dim page As Worksheet, entry As Variant, row As Long
    Set page = Workbooks.Add.Worksheets(1)
    page.Name = "Help"
    page.Range("A:B").NumberFormat = "@"
    page.Range("A:B").WrapText = True
    page.Range("A:B").VerticalAlignment = xlTop
    page.Columns(1).ColumnWidth = 26
    page.Columns(2).ColumnWidth = 100
    For Each entry In HelpEntries()
        row = row + 1
        page.Cells(row, 1).Value = entry(0)
        page.Cells(row, 2).Value = entry(1)
        page.Rows(row).Font.Bold = entry(2)
    Next entry
    page.Parent.Saved = True
End Sub
