"""Runs a command on a terminal, and types Ctrl-C once the file "ready" exists."""
import os
import pathlib
import pty
import sys
import time

pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
while not os.path.exists("ready"):
    time.sleep(0.01)
os.write(terminal, b"\x03")
seen = b""
try:
    while chunk := os.read(terminal, 4096):
        seen += chunk
        if b"^C" in seen:
            pathlib.Path("go").touch()
except OSError:
    pass
sys.stdout.buffer.write(seen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
