"""Runs commands and measures them."""
import contextlib
import dataclasses
import os
import pathlib
import pty
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
import time

SAMPLE_BYTES = 524288
MODES = ["plain", "agent", "sampled", "heaptrack-raw", "heaptrack", "run", "viewer"]


@dataclasses.dataclass
class Cost:
    seconds: float
    rss_bytes: float  # of the largest process
    file_bytes: float = 0
    wait_seconds: float = 0  # after the profiled program has ended


def best(costs):
    """Other work on the machine only ever adds time."""
    return min(costs, key=lambda cost: cost.seconds)


def run_quietly(command):
    return subprocess.run(command, input=b"", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          check=False)


def run_and_quit(command):
    """Types q once the command draws on its terminal. script(1) may add a wait of its own."""
    terminal, device = pty.openpty()
    with subprocess.Popen(command, stdin=device, stdout=device, stderr=subprocess.PIPE) as process:
        os.close(device)
        with contextlib.suppress(OSError):  # reading fails once the command has ended
            os.read(terminal, 4096)
            os.write(terminal, b"q")
            while os.read(terminal, 4096):
                pass
        errors = process.stderr.read()
    os.close(terminal)
    return subprocess.CompletedProcess(command, process.returncode, stderr=errors)


def children_of(pid):
    with contextlib.suppress(OSError):
        return pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text(encoding="ascii").split()
    return []


def run_and_time_wait(command):
    """For time(1) around `heapslack run`, whose first child is the program."""
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=errors) as process:
            programs = []
            while not programs and process.poll() is None:
                time.sleep(0.0005)
                programs = [pid for run in children_of(process.pid) for pid in children_of(run)]
            with contextlib.suppress(IndexError, ProcessLookupError):  # it was that short
                with open(os.pidfd_open(int(programs[0])), "rb") as program:
                    select.select([program], [], [])
            ended = time.perf_counter()
        errors.seek(0)
        result = subprocess.CompletedProcess(command, process.returncode, stderr=errors.read())
    result.wait_seconds = time.perf_counter() - ended
    return result


def cost_of(command, run=run_quietly):
    # A child of this process would start from Python's own peak RSS; a child of time(1) does not.
    timed = ["/usr/bin/time", "--format=%M", "--output=rss", *command]
    start = time.perf_counter()
    result = run(timed)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.stderr.buffer.write(result.stderr[-2000:])
        sys.exit(f"bench: status {result.returncode} from {shlex.join(map(str, command))}")
    return Cost(seconds, int(pathlib.Path("rss").read_text(encoding="ascii")) * 1024,
                wait_seconds=getattr(result, "wait_seconds", 0))


def profile(workload, mode, build):
    """Runs the workload once, leaving what the profiler wrote in a folder named after the mode."""
    folder = pathlib.Path(mode)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    preload = [f"LD_PRELOAD={build}/libheapslack.so", f"HEAPSLACK_OUTPUT={folder}/%p.slack"]
    prefix = {
        "plain": [],
        "agent": preload,
        "sampled": [*preload, f"HEAPSLACK_SAMPLE={SAMPLE_BYTES}"],
        "heaptrack-raw": ["heaptrack", "--raw", "-o", folder / "trace"],
        "heaptrack": ["heaptrack", "-o", folder / "trace"],
        "run": [build / "heapslack", "run", "-o", folder / "capture.slack", "--"],
    }[mode]
    cost = cost_of(["env", *workload.environment, *prefix, *workload.command],
                   run_and_time_wait if mode == "run" else run_quietly)
    # A raw capture may end in a hole.
    cost.file_bytes = sum(min(file.stat().st_size, file.stat().st_blocks * 512)
                          for file in folder.iterdir())
    if prefix and not cost.file_bytes:
        sys.exit(f"bench: {mode} recorded nothing for {workload.name}")
    return cost


def view(build):
    """Yields the cost of each viewer command on the captures that `agent` and `run` left."""
    heapslack, capture = str(build / "heapslack"), "run/capture.slack"
    commands = {
        "finish": ["merge", *pathlib.Path("agent").iterdir(), "-o", "run/merged.slack"],
        "text": ["report", capture],
        "stacks": ["report", capture, "--by", "stack"],
        **{name: ["report", capture, "--format", name, "-o", "run/report"]
           for name in ("json", "csv", "html", "pprof", "folded")},
        "show": ["show", capture, "1"],
        "diff": ["diff", capture, capture],
        "check": ["check", capture, "--max-footprint", "100GB"],
    }
    for name, arguments in commands.items():
        yield f"viewer {name}", cost_of([heapslack, *arguments])
    yield "viewer top", cost_of(["env", "TERM=xterm", heapslack, "top", capture], run_and_quit)


def measure(workload, modes, repeat, build):
    """Returns the best cost by mode. Modes take turns, so that drift touches them all alike."""
    samples = {}
    profile(workload, "plain", build)  # fills the page cache
    for _ in range(repeat):
        for mode in modes:
            if mode == "viewer":
                costs = dict(view(build))
            else:
                costs = {mode: profile(workload, mode, build)}
            if mode == "heaptrack":
                costs["print"] = cost_of(["heaptrack_print", *pathlib.Path(mode).iterdir()])
            for name, cost in costs.items():
                samples.setdefault(name, []).append(cost)
    return {name: best(costs) for name, costs in samples.items()}
