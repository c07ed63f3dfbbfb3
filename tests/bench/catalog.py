"""What the benchmark runs. Commands start in a folder that holds their inputs and programs."""
import dataclasses
import glob
import pathlib
import sysconfig

SOURCES = pathlib.Path(__file__).resolve().parent / "workloads"
ROOT = SOURCES.parents[2]
CHURN_ALLOCATIONS = 3_000_000
FORKS = 500


@dataclasses.dataclass
class Workload:
    name: str
    group: str
    command: list
    environment: tuple = ()


def python(name, group, interpreter):
    return Workload(name, group, [interpreter, SOURCES / "parse.py"], ("PYTHONMALLOC=malloc",))


def churn(name, threads, frees):
    return Workload(name, "churn", ["./churn", str(threads), frees, str(CHURN_ALLOCATIONS)])


def scale(kind, label, count):
    return Workload(f"{kind}-{label}", "scale", ["./scale", kind, str(count)])


def files(pattern):
    return sorted(glob.glob(pattern))


PHP = """for ($round = 0; $round < 3; $round++) {
    $rows = json_decode(file_get_contents('rows.json'), true);
    echo strlen(serialize(array_column($rows, 'tags', 'name'))), PHP_EOL;
}"""

BASH = 'for ((i = 0; i < 100000; i++)); do words[i]="x$i"; last=${words[i]//x/y}; done'

NODE = """for (let i = 0; i < 150000; i++)
    require('crypto').createHash('md5').update(new URL(`file:///${i}`).href).digest();"""

WORKLOADS = [
    Workload("lua", "core", ["lua5.4", SOURCES / "trees.lua"]),
    python("python", "core", "/usr/bin/python3"),
    Workload("sqlite", "core", ["sqlite3", ":memory:", f".read '{SOURCES}/load.sql'"]),
    Workload("jq", "core", ["jq", "-c", "group_by(.tags[0])|map(length)|add", "rows.json"]),
    Workload("clang", "core", ["clang++", "-fsyntax-only", SOURCES / "headers.cc"]),
    Workload("objc", "core", ["./objects"]),

    Workload("perl", "wide", ["perl", "-MPod::Text", "-e", "Pod::Text->filter($_) for @ARGV",
                              *files("/usr/share/perl/*.0/*/*.pm")]),
    Workload("ruby", "wide", ["ruby", "/usr/bin/rdoc", "--quiet", "--dry-run", "--ri",
                              *files("/usr/lib/ruby/*/optparse.rb")]),
    Workload("php", "wide", ["php", "-d", "memory_limit=-1", "-r", PHP], ("USE_ZEND_ALLOC=0",)),
    Workload("containers", "wide", ["./containers"]),
    Workload("clang-format", "wide", ["clang-format", "--style=LLVM",
                                      *files("/usr/include/c++/*/bits/stl_[a-d]*.h")]),
    Workload("server", "wide", ["./server"]),
    Workload("lsar", "wide", ["lsar", "-j", "files.zip"]),
    Workload("plparse", "wide", ["plparse", "rows.plist"]),

    Workload("bash", "fresh", ["bash", "-c", BASH]),
    # heaptrack would not follow g++ to its compiler.
    Workload("gcc", "fresh", [*files("/usr/lib/gcc/*/*/cc1plus")[:1], "-quiet", "-O1", "-o", "-",
                              "-imultiarch", sysconfig.get_config_var("MULTIARCH"),
                              "-D_GNU_SOURCE", SOURCES / "containers.cc"]),
    Workload("cppcheck", "fresh", ["cppcheck", "-q", ROOT / "agent/stack", ROOT / "tools/report"]),
    Workload("node", "fresh", ["node", "-e", NODE]),

    churn("churn-1", 1, "own"),
    churn("churn-2", 2, "own"),
    churn("handoff-2", 2, "handoff"),

    Workload("true", "startup", ["/bin/true"]),
    Workload("fork", "fork", ["./scale", "forks", str(FORKS)]),

    python("python-dbg", "types", "python3-dbg"),

    scale("live", "1M", 10**6),
    scale("live", "10M", 10**7),
    scale("allocations", "10M", 10**7),
    scale("allocations", "100M", 10**8),
    scale("stacks", "100k", 10**5),
    scale("stacks", "1M", 10**6),
]
