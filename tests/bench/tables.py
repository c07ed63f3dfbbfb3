"""Prints results as Markdown tables. A result maps each mode to its best cost."""
import dataclasses
import statistics

from catalog import CHURN_ALLOCATIONS, FORKS
from measure import Cost

PROFILERS = ["agent", "sampled", "heaptrack-raw", "heaptrack"]
MB = 1e6


def print_table(title, results, columns):
    """Columns map a heading to a function of one result. One whose modes did not run is dropped."""
    def cell(column, result):
        try:
            return column(result)
        except (KeyError, ZeroDivisionError):
            return ""

    table = [["workload", *results]]
    for heading, column in columns.items():
        cells = [cell(column, result) for result in results.values()]
        if any(cells):
            table.append([heading, *cells])
    if len(table) == 1:
        return
    widths = [max(map(len, cells)) for cells in table]
    rows = list(zip(*table))
    rows.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for name, *cells in rows:
        print("|", " | ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]), "|")


def geometric_mean(results):
    def mean(mode, field):
        return statistics.geometric_mean(getattr(result[mode], field) or 1 for result in results)

    return {mode: Cost(*(mean(mode, field.name) for field in dataclasses.fields(Cost)))
            for mode in results[0]}


def added_seconds(result, mode):
    return result[mode].seconds - result["plain"].seconds


def per_mode(modes, text):
    return {mode: lambda result, mode=mode: text(result, mode) for mode in modes}


def print_time(results):
    print_table("Time, against the plain run", results, {
        "plain s": lambda r: f"{r['plain'].seconds:.2f}",
        **per_mode(PROFILERS, lambda r, mode: f"{r[mode].seconds / r['plain'].seconds:.2f}x"),
        "agent's share of --raw's added time":
            lambda r: f"{added_seconds(r, 'agent') / added_seconds(r, 'heaptrack-raw'):.1%}",
    })


def print_memory(results):
    print_table("Peak RSS of the largest process, against the plain run", results, {
        "plain MB": lambda r: f"{r['plain'].rss_bytes / MB:.1f}",
        **per_mode(PROFILERS, lambda r, mode: f"{r[mode].rss_bytes / r['plain'].rss_bytes:.2f}x"),
        "agent adds MB": lambda r: f"{(r['agent'].rss_bytes - r['plain'].rss_bytes) / MB:.1f}",
        "15% + 8 MB": lambda r: f"{r['plain'].rss_bytes * 0.15 / MB + 8:.1f}",
    })


def print_end_to_end(results):
    def peer_seconds(result):
        return result["heaptrack"].seconds + result["print"].seconds

    print_table("From start to printed report", results, {
        "heapslack run s": lambda r: f"{r['run'].seconds:.2f}",
        "heaptrack + print s": lambda r: f"{peer_seconds(r):.2f}",
        "faster by": lambda r: f"{peer_seconds(r) / r['run'].seconds:.1f}x",
        "wait after exit s": lambda r: f"{r['run'].wait_seconds:.2f}",
        "run's RSS MB": lambda r: f"{r['run'].rss_bytes / MB:.0f}",
    })
    print_table("Capture size in kB", results, {
        "raw": lambda r: f"{r['agent'].file_bytes / 1000:,.0f}",
        "finished": lambda r: f"{r['run'].file_bytes / 1000:,.1f}",
        "heaptrack": lambda r: f"{r['heaptrack'].file_bytes / 1000:,.1f}",
        "finished / heaptrack": lambda r: f"{r['run'].file_bytes / r['heaptrack'].file_bytes:.1%}",
    })


def print_viewer(results):
    modes = dict.fromkeys(mode for r in results.values() for mode in r if mode.startswith("viewer"))
    columns = per_mode([*modes, "print"], lambda r, mode: f"{r[mode].seconds:.2f}")
    columns["heaptrack_print"] = columns.pop("print")
    print_table("Viewer commands, in seconds", results,
                {mode.removeprefix("viewer "): column for mode, column in columns.items()})


def print_all(groups):
    """Groups map a group's name to its results by workload."""
    rows = {}
    for group, results in groups.items():
        if group not in ("startup", "fork"):
            rows.update(results)
        if group in ("core", "wide", "fresh") and len(results) > 1:
            rows[f"**{group}, geometric mean**"] = geometric_mean(list(results.values()))
    print_time(rows)
    print_memory(rows)
    print_table("Churn: ns added to an allocation and its free", groups.get("churn", {}), per_mode(
        PROFILERS, lambda r, mode: f"{added_seconds(r, mode) / CHURN_ALLOCATIONS * 1e9:.1f}"))
    print_table("Start-up: ms added", groups.get("startup", {}), per_mode(
        [*PROFILERS, "run"], lambda r, mode: f"{added_seconds(r, mode) * 1000:.2f}"))
    print_table("Fork: ms added to each", groups.get("fork", {}), per_mode(
        [*PROFILERS, "run"], lambda r, mode: f"{added_seconds(r, mode) * 1000 / FORKS:.2f}"))
    print_end_to_end(rows)
    print_viewer(rows)
