"""Plays systemd: supervise.py SOCKET NAME COMMAND... runs COMMAND, which knows SOCKET as NAME, and prints what it is told."""
import os, signal, socket, subprocess, sys

path, name, *command = sys.argv[1:]
notes = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
notes.bind(path)
os.chmod(path, 0o666)
notes.settimeout(120)
service = subprocess.Popen(command, env=dict(os.environ, NOTIFY_SOCKET=name, WATCHDOG_USEC="600000"))
signal.signal(signal.SIGTERM, lambda *_: service.terminate())
signal.signal(signal.SIGHUP, lambda *_: service.send_signal(signal.SIGHUP))
try:
    while (note := notes.recv(4096).decode()) != "STOPPING=1":
        print(note, flush=True)
    print(note, flush=True)
    sys.exit(service.wait(120))
finally:
    service.kill()
