"""Runs commands and measures them."""
import contextlib
import dataclasses
import os
import pathlib
import pty
import shlex
import shutil
import statistics
import subprocess
import sys
import time

SAMPLE_BYTES = 524288
MODES = ["plain", "agent", "sampled", "heaptrack-raw", "heaptrack", "run", "viewer"]


@dataclasses.dataclass
class Cost:
    seconds: float
    rss_bytes: float  # of the largest process
    file_bytes: float = 0


def median(costs):
    return Cost(*map(statistics.median, zip(*map(dataclasses.astuple, costs))))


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


def cost_of(command, run=run_quietly):
    # A child of this process would start from Python's own peak RSS; a child of time(1) does not.
    timed = ["/usr/bin/time", "--format=%M", "--output=rss", *command]
    start = time.perf_counter()
    result = run(timed)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.stderr.buffer.write(result.stderr[-2000:])
        sys.exit(f"bench: status {result.returncode} from {shlex.join(map(str, command))}")
    return Cost(seconds, int(pathlib.Path("rss").read_text(encoding="ascii")) * 1024)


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
    cost = cost_of(["env", *workload.environment, *prefix, *workload.command])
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
    """Returns the median cost by mode. Modes take turns, so that drift touches them all alike."""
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
    return {name: median(costs) for name, costs in samples.items()}
