"""Usage: score.py EXPECTED REPORT. Compares a corpus's output with its JSON report by stack.

Prints the idioms that were misnamed or left unnamed, then "IDIOMS NAMED WRONG".
"""
import json
import re
import sys


def matches(name, patterns):
    expressions = (re.escape(pattern).replace(r"\*", ".*") for pattern in patterns)
    return any(re.fullmatch(expression, name) for expression in expressions)


def main():
    with open(sys.argv[1]) as lines:
        expected = dict(line.rstrip("\n").split("\t") for line in lines)
    with open(sys.argv[2]) as report:
        rows = json.load(report)["rows"]
    idioms = named = wrong = 0
    for idiom, types in expected.items():
        found = [row["type"] for row in rows
                 if any(frame["function"] == idiom for frame in row["stack"])]
        assert found, f"{idiom} left no block"
        misnamed = [name for name in found if name and not matches(name, types.split(";"))]
        if misnamed:
            wrong += 1
            print(f"wrong: {idiom}: {misnamed}, not {types}")
        if "idiom_" in idiom:
            idioms += 1
            named += all(found)
            if not all(found):
                print(f"unnamed: {idiom}")
    print(idioms, named, wrong)


main()
