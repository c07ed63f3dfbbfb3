#!/usr/bin/python3
"""Compares heapslack with the plain run and with heaptrack. Use it through `make bench`."""
import argparse
import os
import pathlib
import sys

import tables
from catalog import WORKLOADS
from measure import MODES, measure
from snapshots import print_readings, print_snapshots

# Start-up takes about a millisecond, so it needs many more runs to rise above the noise.
STARTUP_REPEAT_FACTOR = 10


def names_from(known):
    def parse(text):
        names = text.replace(",", " ").split()
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name} is not one of: {', '.join(known)}")
        return names
    return parse


def parse_arguments():
    groups = list(dict.fromkeys(workload.group for workload in WORKLOADS)) + ["snapshot"]
    names = groups + [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path, help="the build folder")
    parser.add_argument("-w", "--workloads", type=names_from(names), default=groups,
                        help=f"groups or single workloads (default: all): {', '.join(names)}")
    parser.add_argument("-m", "--modes", type=names_from(MODES), default=MODES,
                        help=f"(default: all; plain always runs): {', '.join(MODES)}")
    parser.add_argument("-r", "--repeat", type=int, default=5,
                        help="runs, of which the best counts (default: 5)")
    return parser.parse_args()


def modes_for(workload, chosen):
    wanted = {"plain", *chosen}
    if "viewer" in wanted:
        wanted |= {"agent", "run"}
    if workload.group in ("scale", "types"):  # these are measured against themselves
        wanted -= {"heaptrack", "heaptrack-raw"}
    if workload.group in ("churn", "startup", "fork"):
        wanted -= {"viewer"}
    return [mode for mode in MODES if mode in wanted]


def main():
    arguments = parse_arguments()
    build = arguments.build.resolve()
    os.chdir(build / "bench-work")
    groups = {}
    for workload in WORKLOADS:
        if {workload.name, workload.group}.isdisjoint(arguments.workloads):
            continue
        print(f"bench: {workload.name}", file=sys.stderr)
        repeat = arguments.repeat * (STARTUP_REPEAT_FACTOR if workload.group == "startup" else 1)
        result = measure(workload, modes_for(workload, arguments.modes), repeat, build)
        groups.setdefault(workload.group, {})[workload.name] = result
    tables.print_all(groups)
    if "snapshot" in arguments.workloads:
        print_snapshots(build, arguments.repeat)
        print_readings(build, arguments.repeat)


if __name__ == "__main__":
    main()
