Option Explicit
Option Private Module

' Files, processes and xlwings' DLL on Windows. VBA's own file statements, Shell and MsgBox lose
' letters outside the system's code page, so none of them is used.

Public Const HAS_FORMULAS As Boolean = True

#If Win64 Then
Private Const DLL_NAME As String = "xlwings64-{xlwings}.dll"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings64-{xlwings}.dll" (ByRef result As Variant, ByVal launch As String, ByVal mode As Long) As Long
#Else
Private Const DLL_NAME As String = "xlwings32-{xlwings}.dll"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings32-{xlwings}.dll" (ByRef result As Variant, ByVal launch As String, ByVal mode As Long) As Long
#End If
Private Declare PtrSafe Function LoadLibraryW Lib "kernel32" (ByVal path As LongPtr) As LongPtr
Private Declare PtrSafe Function FindWindowA Lib "user32" (ByVal className As String, ByVal caption As String) As LongPtr
Private Declare PtrSafe Function MessageBoxW Lib "user32" (ByVal owner As LongPtr, ByVal message As LongPtr, ByVal caption As LongPtr, ByVal style As Long) As Long

Private Const SERVER_ERROR As Long = 1000
Private Const FOR_READING As Long = 1
Private Const AS_UTF16 As Long = -1

Private dllLoaded As Boolean
Private restarts As Long

' The DLL keeps one server for each launch command, and ours names no workbook. It launches
' through an ANSI call, so python.exe is named from its own folder, whatever that is called.
Public Function XLPy() As Object
    Dim server As Variant, formerFolder As String, code As Long
    LoadDll
    formerFolder = EnterPythonFolder()
    code = XLPyDLLActivateAuto(server, ServerCommand() & " " & restarts, 1)
    If code <> 0 Then
        ' COM may still list a server that has died. A new command gets a new entry.
        restarts = restarts + 1
        code = XLPyDLLActivateAuto(server, ServerCommand() & " " & restarts, 1)
    End If
    ReturnTo formerFolder
    If code <> 0 Then Err.Raise SERVER_ERROR
    Set XLPy = server
End Function

Private Sub LoadDll()
    Dim path As String
    If dllLoaded Then Exit Sub
    path = Expanded(DllFolder()) & "\" & DLL_NAME
    If LoadLibraryW(StrPtr(path)) = 0 Then Err.Raise OUR_ERROR, , _
        "Excel could not load " & DLL_NAME & ". Run causal-excel install in a terminal."
    dllLoaded = True
End Sub

' xlwings' test, the first line, is also true while a workbook opens. No dialog is open then.
Public Function WizardIsOpen() As Boolean
    On Error GoTo unknown
    If Application.CommandBars("Standard").Controls(1).Enabled Then Exit Function
    WizardIsOpen = FindWindowA("bosa_sdm_XL9", vbNullString) <> 0
unknown:
End Function

Public Sub StartWorker(ByVal job As String)
    Dim formerFolder As String, failure As Long
    formerFolder = EnterPythonFolder()
    On Error Resume Next
    WindowsShell().Run """" & Expanded(PythonPath()) & """ " & WorkerArguments() & " " & job, 0, False
    failure = Err.Number
    On Error GoTo 0
    ReturnTo formerFolder
    If failure <> 0 Then Err.Raise SERVER_ERROR
End Sub

' Excel's working folder is often a workbook's, and nothing in there may be loaded.
Private Function EnterPythonFolder() As String
    Dim python As String
    python = Expanded(PythonPath())
    If Not Files().FileExists(python) Then Err.Raise OUR_ERROR, , _
        "The add-in's Python has moved or gone. Run causal-excel install in a terminal."
    EnterPythonFolder = WindowsShell().CurrentDirectory
    WindowsShell().CurrentDirectory = Files().GetParentFolderName(python)
End Function

Private Sub ReturnTo(ByVal folder As String)
    ' It may have been on a drive that is no longer there.
    On Error Resume Next
    WindowsShell().CurrentDirectory = folder
End Sub

Public Function Explain(ByVal number As Long, ByVal description As String) As String
    Select Case number
    Case OUR_ERROR
        Explain = description
    Case 70, SERVER_ERROR
        Explain = "Excel could not start Python (error " & number & "). Run causal-excel doctor " & _
            "in a terminal. If that passes, a security rule is stopping Excel from starting " & _
            "programs: save the workbook and use causal-excel run."
    Case Else
        Explain = Unexpected(number)
    End Select
End Function

Public Sub Say(ByVal message As String)
    Dim caption As String
    caption = TITLE
    MessageBoxW Application.hWnd, StrPtr(message), StrPtr(caption), vbInformation
End Sub

Public Function WindowHandle() As String
    WindowHandle = CStr(Application.hWnd)
End Function

Public Function JobPath(ByVal fileName As String) As String
    Dim folder As String
    folder = Expanded("%USERPROFILE%") & "\" & WORK_FOLDER
    If Not Files().FolderExists(folder) Then Files().CreateFolder folder
    JobPath = folder & "\" & fileName
End Function

Public Sub WriteText(ByVal path As String, ByVal content As String)
    With Files().CreateTextFile(path, True, True)
        .Write content
        .Close
    End With
End Sub

' "" if the file is not there yet, or is being replaced just now.
Public Function ReadText(ByVal path As String) As String
    On Error GoTo absent
    With Files().OpenTextFile(path, FOR_READING, False, AS_UTF16)
        ReadText = .ReadAll
        .Close
    End With
absent:
End Function

Public Sub RemoveFile(ByVal path As String)
    Files().DeleteFile path
End Sub

Private Function Expanded(ByVal path As String) As String
    Expanded = WindowsShell().ExpandEnvironmentStrings(path)
End Function

Private Function WindowsShell() As Object
    Static made As Object
    If made Is Nothing Then Set made = CreateObject("WScript.Shell")
    Set WindowsShell = made
End Function

Private Function Files() As Object
    Static made As Object
    If made Is Nothing Then Set made = CreateObject("Scripting.FileSystemObject")
    Set Files = made
End Function
