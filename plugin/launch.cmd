@rem 2>/dev/null; . "$CLAUDE_PLUGIN_ROOT/plugin/launch" #
@echo off
rem Finds the xptally binary and runs it: launch.cmd [hook, statusline or pane]
rem Hooks have one command for every shell. A POSIX shell leaves by the first line, which to cmd is a remark.
setlocal
set "verb=%~1"
if not defined verb set "verb=hook"
if not defined CARGO_HOME set "CARGO_HOME=%USERPROFILE%\.cargo"

set "binary=%~dp0..\binaries\Windows\xptally.exe"
if not exist "%binary%" set "binary=%~dp0..\node_modules\xptally-win32-x64\xptally.exe"
if not exist "%binary%" set "binary=%USERPROFILE%\.local\bin\xptally.exe"
if not exist "%binary%" set "binary=%CARGO_HOME%\bin\xptally.exe"
if exist "%binary%" "%binary%" %verb%
exit /b 0
