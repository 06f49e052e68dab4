Option Explicit
Option Private Module

' Files and processes on macOS. Excel's sandbox allows files in its own container, which is its
' HOME, and starts a program only through a script that the installer has put in place.

Public Const HAS_FORMULAS As Boolean = False

Public Function XLPy() As Object
    Err.Raise OUR_ERROR, , NO_FORMULAS
End Function

Public Function WizardIsOpen() As Boolean
    WizardIsOpen = False
End Function

Public Sub StartWorker(ByVal job As String)
    Dim reply As String
    On Error GoTo noScript
#If Mac Then
    reply = AppleScriptTask("{script}", "startWorker", job)
#End If
    If reply = "started" Then Exit Sub
noScript:
    On Error GoTo 0
    Err.Raise OUR_ERROR, , "Excel could not start Python. Run causal-excel install in Terminal."
End Sub

Public Function Explain(ByVal number As Long, ByVal description As String) As String
    Explain = IIf(number = OUR_ERROR, description, Unexpected(number))
End Function

Public Sub Say(ByVal message As String)
    MsgBox message, vbInformation, TITLE
End Sub

Public Function WindowHandle() As String
    WindowHandle = ""
End Function

Public Function JobPath(ByVal fileName As String) As String
    Dim folder As String
    folder = Environ("HOME") & "/" & WORK_FOLDER
    ' MkDir fails if the folder is there already.
    On Error Resume Next
    MkDir folder
    JobPath = folder & "/" & fileName
End Function

' A string's bytes are UTF-16, which keeps every letter.
Public Sub WriteText(ByVal path As String, ByVal content As String)
    Dim bytes() As Byte, handle As Integer
    bytes = ChrW(65279) & content
    handle = FreeFile
    Open path For Binary Access Write As #handle
    Put #handle, , bytes
    Close #handle
End Sub

' "" if the file is not there yet.
Public Function ReadText(ByVal path As String) As String
    Dim bytes() As Byte, handle As Integer, content As String
    On Error GoTo absent
    ' Open would create a missing file.
    If FileLen(path) = 0 Then Exit Function
    handle = FreeFile
    Open path For Binary Access Read As #handle
    ReDim bytes(0 To LOF(handle) - 1)
    Get #handle, , bytes
    Close #handle
    content = bytes
    ReadText = Mid$(content, 2)
absent:
End Function

Public Sub RemoveFile(ByVal path As String)
    Kill path
End Sub
