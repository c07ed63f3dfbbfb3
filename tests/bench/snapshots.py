"""Measures the reading of large heaps: by `heapslack snapshot` without the agent, and by `run`."""
import contextlib
import json
import pathlib
import re
import subprocess
import time

from measure import best, cost_of

GIB_HEAPS = {"0.5 million blocks": ["4024"], "8.4 million, half text": ["184"],
             "16.8 million": ["0"]}
LISTS = {"list of 10 million": ["0", "10000000"], "list of 50 million": ["0", "50000000"]}


def print_snapshots(build, repeat):
    print("\n| snapshot of 1 GiB | seconds | RSS, MB |\n|---|---|---|")
    for label, arguments in GIB_HEAPS.items():
        with subprocess.Popen(["./hold", *arguments], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            command = [build / "heapslack", "snapshot", str(process.pid), "-o", "snapshot.slack"]
            cost = best(cost_of(command) for _ in range(repeat))
        print(f"| {label} | {cost.seconds:.2f} | {cost.rss_bytes / 1e6:.0f} |")


def own_peak_rss_bytes(process):
    """Waits for the process. The kernel's figure at its end would include the children."""
    kilobytes = 0
    while process.poll() is None:
        with contextlib.suppress(OSError, TypeError):
            status = pathlib.Path(f"/proc/{process.pid}/status").read_text(encoding="ascii")
            kilobytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
        time.sleep(0.005)
    return kilobytes * 1024


def read_at_exit(build, arguments):
    """Returns the share that was left unread, the seconds until the report, and bytes a block."""
    heapslack = build / "heapslack"
    with subprocess.Popen([heapslack, "run", "-o", "reading.slack", "./hold", *arguments],
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        start = time.perf_counter()
        rss_bytes = own_peak_rss_bytes(process)
        seconds = time.perf_counter() - start
    report = json.loads(subprocess.check_output(
        [heapslack, "report", "reading.slack", "--format", "json"], stderr=subprocess.DEVNULL))
    return 1 - report["contents"]["coverage"], seconds, rss_bytes / report["totals"]["blocks"]


def print_readings(build, repeat):
    print("\n| heap under run | read in the pause | seconds from its last block to the report "
          "| run's bytes a block |\n|---|---|---|---|")
    for label, arguments in {**GIB_HEAPS, **LISTS}.items():
        unread, seconds, block_bytes = min(read_at_exit(build, arguments) for _ in range(repeat))
        print(f"| {label} | {1 - unread:.0%} | {seconds:.2f} | {block_bytes:.0f} |")
