"""Stands in for systemctl --user, journalctl and loginctl. It runs the unit's own command with only the unit's settings."""
import os, pathlib, shlex, signal, subprocess, sys, time

home = pathlib.Path.home()
unit, pidfile, log = home / ".config/systemd/user/approvald-up.service", home / "pid", home / "log"


def words(key):
    lines = [line[len(key):] for line in unit.read_text().splitlines() if line.startswith(key)]
    return [word.replace("%%", "%") for line in lines for word in shlex.split(line)]


def pid():
    try:
        number = int(pidfile.read_text())
        return 0 if ") Z " in pathlib.Path(f"/proc/{number}/stat").read_text() else number
    except OSError:
        return 0


def stop():
    if number := pid():
        os.kill(number, signal.SIGTERM)
    while pid():
        time.sleep(0.02)


program, args = sys.argv[1], sys.argv[2:]
if program == "journalctl":
    print(log.read_text())
elif program == "loginctl":
    print("no")
elif "--property=MainPID" in args:
    print(pid())
elif "disable" in args:
    stop()
elif "restart" in args:
    stop()
    argv = [word.replace("$$", "$") for word in words("ExecStart=")]
    env = dict(pair.split("=", 1) for pair in words("Environment="))
    output = log.open("a")
    child = subprocess.Popen(argv, env=env, cwd=home, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
    pidfile.write_text(str(child.pid))
