"""Measures `heapslack snapshot` on heaps of 1 GiB that have no agent."""
import subprocess

from measure import best, cost_of

BUFFER_BYTES = {"16.8 million blocks": 0, "8.4 million, half text": 184, "0.5 million": 4024}


def print_snapshots(build, repeat):
    print("| snapshot of 1 GiB | seconds | RSS, MB |\n|---|---|---|")
    for label, buffer_bytes in BUFFER_BYTES.items():
        with subprocess.Popen(["./hold", str(buffer_bytes)], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            command = [build / "heapslack", "snapshot", str(process.pid), "-o", "snapshot.slack"]
            cost = best(cost_of(command) for _ in range(repeat))
        print(f"| {label} | {cost.seconds:.2f} | {cost.rss_bytes / 1e6:.0f} |")
