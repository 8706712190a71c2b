@echo off
rem Finds the xptally binary and runs it, where there is no Git Bash: launch.cmd [hook or statusline]
setlocal
set "verb=%~1"
if not defined verb set "verb=hook"
if not defined CARGO_HOME set "CARGO_HOME=%USERPROFILE%\.cargo"

set "binary=%~dp0..\node_modules\xptally-win32-x64\xptally.exe"
if not exist "%binary%" set "binary=%USERPROFILE%\.local\bin\xptally.exe"
if not exist "%binary%" set "binary=%CARGO_HOME%\bin\xptally.exe"
if exist "%binary%" "%binary%" %verb%
exit /b 0
