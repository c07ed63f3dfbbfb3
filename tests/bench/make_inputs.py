#!/usr/bin/python3
"""Usage: make_inputs.py [ROWS]. Writes rows.json, rows.plist and files.zip, the same every time."""
import json
import plistlib
import random
import sys
import zipfile


def make_row(number):
    return {
        "id": number,
        "name": f"user{random.randrange(10 ** random.randrange(1, 9))}",
        "tags": [f"t{random.randrange(99)}" for _ in range(random.randrange(6))],
        "geo": {"x": random.random(), "y": random.random()},
    }


def main(count):
    random.seed(1)
    rows = [make_row(number) for number in range(count)]
    with open("rows.json", "w", encoding="utf-8") as out:
        out.write(json.dumps(rows))
    with open("rows.plist", "wb") as out:
        plistlib.dump(rows[:count // 10], out)
    with zipfile.ZipFile("files.zip", "w") as archive:
        for row in rows[:count // 20]:
            archive.writestr(zipfile.ZipInfo(f"folder{row['id'] % 30}/{row['id']}"), row["name"])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
