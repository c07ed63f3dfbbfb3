#!/usr/bin/env python3
"""Compiles random types, applies the orders that heapslack offers, and compiles them again.

usage: differential.py HEAPSLACK COMPILER SEED COUNT [FLAGS...]

Works in the current folder, and prints its counts as JSON. Fails if a promised size is missed or
an order is unsafe.
"""
import json
import subprocess
import sys
from collections import Counter
from random import Random

from random_types import CXX_PRELUDE, LIBRARY, LIBRARY_CLASSES, PRELUDE, make_family

RIVALS = 16  # other safe orders of each type that are compiled, in search of a smaller one


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Compiler:
    def __init__(self, name, flags):
        self.cxx = name.endswith("++")
        self.command = [name, "-w", "-Wno-psabi", "-std=gnu++20" if self.cxx else "-std=gnu11"]
        if name.startswith("clang"):
            self.command.append("-Wno-incompatible-ms-struct")
        self.flags = flags
        self.objects = []
        if self.cxx:
            with open("library.cc", "w") as file:
                file.write(LIBRARY + "".join(f"{c}::~{c}() {{}}\n" for c in LIBRARY_CLASSES))
            output_of(*self.command, "-c", "library.cc")
            self.objects = ["library.o"]

    def build(self, name, source, *flags):
        path = name + (".cc" if self.cxx else ".c")
        with open(path, "w") as file:
            file.write(PRELUDE + CXX_PRELUDE * self.cxx + source)
        output_of(*self.command, *self.flags, *flags, path, *self.objects, "-o", name)
        return "./" + name

    def measure(self, source, names):
        sizes = ",\n".join(f"sizeof(struct {name})" for name in names)
        program = self.build("after", f"""{source}static const size_t sizes[] = {{{sizes}}};
            int main(void) {{
                for (int i = 0; i < {len(names)}; i++) printf("%zu ", sizes[i]);
            }}""", "-O0")
        return dict(zip(names, map(int, output_of(program).split())))


def profile(heapslack, compiler, families):
    source = ""
    for prefix, family in families.items():
        name = f"struct {prefix}whole"
        allocation = f"new {name}" if compiler.cxx else f"malloc(sizeof({name}))"
        source += "".join(record.source(prefix) for record in family)
        source += f"""{name} *volatile {prefix}kept;
            __attribute__((noinline)) void {prefix}make(void) {{ {prefix}kept = {allocation}; }}
            """
    calls = "".join(f"{prefix}make();\n" for prefix in families)
    program = compiler.build("before", f"{source}int main(void) {{ {calls} }}\n", "-g")
    output_of(heapslack, "run", "--quiet", "-o", "types.slack", program)


def is_safe(record, order):
    names = [member.name for member in record.members]
    destructed = [member.name for member in record.members if member.destructed]
    return (sorted(order) == sorted(names)
            and [name for name in order if name in destructed] == destructed
            and all(order[at] == member.name and set(order[:at]) == set(names[:at])
                    for at, member in enumerate(record.members) if member.stays))


def rival_orders(random, record):
    for _ in range(RIVALS):
        order, run = [], []
        for member in record.members:
            if member.stays:
                order += random.sample(run, len(run)) + [member.name]
                run = []
            else:
                run.append(member.name)
        order += random.sample(run, len(run))
        if is_safe(record, order):
            yield order


def variants(random, prefix, family, shown):
    """The source of each variant of the family's type, by its name."""
    whole = family[-1]
    found = {prefix + "whole": "".join(record.source(prefix) for record in family),
             prefix + "best": whole.source(prefix, shown["order"], prefix + "best")}
    orders = {edit["type"]: edit["order"] for edit in shown["edits"]}
    found[prefix + "edited_whole"] = "".join(
        record.source(prefix + "edited_", orders.get(prefix + record.name)) for record in family)
    for number, order in enumerate([] if whole.in_doubt else rival_orders(random, whole)):
        found[f"{prefix}rival{number}"] = whole.source(prefix, order, f"{prefix}rival{number}")
    return found


def judge(prefix, family, shown, sizes):
    """What there is to count about one family."""
    records = {prefix + record.name: record for record in family}
    orders = [(records[e["type"]], e["order"]) for e in shown["edits"] if e["type"] in records]
    orders += [(family[-1], shown["order"])] if shown["order"] else []
    promises = [(shown["best_size"], sizes[prefix + "best"]),
                (shown["edited_size"], sizes[prefix + "edited_whole"])]
    rival = min(sizes.get(f"{prefix}rival{n}", shown["size"]) for n in range(RIVALS))
    return {
        "types": True,
        "in_doubt": family[-1].in_doubt,
        "offered": bool(orders),
        "unsafe": not all(is_safe(record, order) for record, order in orders),
        "missed": shown["size"] != sizes[prefix + "whole"] or any(a < b for a, b in promises),
        "beaten": any(a > b for a, b in promises),
        "smaller_existed": rival < sizes[prefix + "best"],
    }


def main(heapslack, compiler_name, seed, count, *flags):
    random = Random(int(seed))
    compiler = Compiler(compiler_name, flags)
    families = {f"t{n}_": make_family(random, compiler.cxx) for n in range(int(count))}
    profile(heapslack, compiler, families)
    shown, sources = {}, {}
    for prefix, family in families.items():
        shown[prefix] = json.loads(
            output_of(heapslack, "show", "types.slack", prefix + "whole", "--format", "json"))
        sources.update(variants(random, prefix, family, shown[prefix]))
    sizes = compiler.measure("".join(sources.values()), list(sources))
    counts = Counter()
    for prefix, family in families.items():
        verdicts = judge(prefix, family, shown[prefix], sizes)
        counts.update({key: int(value) for key, value in verdicts.items()})
        for key in ("unsafe", "missed", "beaten", "smaller_existed"):
            if verdicts[key]:
                print(f"{key}: {prefix}whole", file=sys.stderr)
    print(json.dumps(counts))
    return counts["missed"] + counts["unsafe"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 4 else __doc__)
