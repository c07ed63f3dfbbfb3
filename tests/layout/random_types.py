"""Random C and C++ types that use every feature of layout, and their source in any order."""
from dataclasses import dataclass, field

# The classes of a library without debug info: each is described only where its destructor is.
LIBRARY = """
struct Object { virtual ~Object(); void *data; };
struct Tailed { virtual ~Tailed(); char flag; };
struct Wide { virtual ~Wide(); long double value; };
struct Shared { long count; };
struct Stream : virtual Shared { virtual ~Stream(); int state; };
"""
LIBRARY_CLASSES = ["Object", "Tailed", "Wide", "Stream"]

PRELUDE = """
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
enum color { RED };
enum __attribute__((packed)) shade { DARK };
typedef long loose_long __attribute__((aligned(2)));
typedef int strict_int __attribute__((aligned(16)));
typedef float vector4 __attribute__((vector_size(16)));
typedef short vector2 __attribute__((vector_size(4)));
struct two_ints { int a, b; };
"""
CXX_PRELUDE = """
#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <string>
struct Empty {};
struct Other {};
struct BothEmpty : Empty, Other {};
struct Marked : Empty { long value; };
inline int referent;
""" + LIBRARY

COMMON = ["char @", "bool @", "short @", "int @", "float @", "long @", "double @", "void *@"]
RARE = ["long double @", "__int128 @", "_Complex float @", "_Complex double @", "enum color @",
        "enum shade @", "loose_long @", "strict_int @", "vector4 @", "vector2 @", "vector4 @[2]",
        "char @[3]", "char @[5]", "short @[3]", "int @[3]", "long @[2]", "void (*@)(int)",
        "union { int @; char @_too[6]; }", "struct { char @; int @_too; }"]
ONLY_C = ["_Atomic long @", "_Atomic struct two_ints @", "_Atomic _Complex float @"]
ONLY_CXX = ["Empty @", "Marked @", "int Marked::*@", "void (Marked::*@)()", "std::atomic<short> @",
            "std::optional<int> @", "int &@ = referent"] + [
    f"[[no_unique_address]] {name} @" for name in ("Empty", "Empty", "Other", "BothEmpty")]
DESTRUCTED = ["std::string @", "std::unique_ptr<int> @", "Tailed @", "Wide @"]
TAILS = ["char @[]", "long @[0]", "int @[1]", "union { long @[0]; char @_too[0]; }",
         "union { long words[1]; char bytes[1]; } @", "struct { long count; char bytes[0]; } @"]
# What debug info omits. Each of these leaves a trace in the offsets.
UNNAMED_BITS = [["char @", "unsigned char : 8", "char @"],
                ["long @", "unsigned @ : 3", "unsigned : 0", "unsigned @ : 3"]]
MS_BITS = ["long @", "char @ : 3", "int @ : 3"]


@dataclass
class Member:
    name: str
    text: str  # @ stands for its name, and $ for the prefix of its family's types
    stays: bool = False  # nothing may cross it
    destructed: bool = False
    label: str = ""


@dataclass
class Record:
    name: str
    members: list = field(default_factory=list)
    bases: list = field(default_factory=list)
    keyword: str = "struct"
    attribute: str = ""
    pack: int = 0
    functions: str = ""
    in_doubt: bool = False  # packed, or laid out by rules that debug info omits
    destructed: bool = False

    def add(self, text, **traits):
        self.members.append(Member(f"m{len(self.members)}", text, **traits))

    def source(self, prefix, order=None, name=None):
        """order lists the members by name."""
        by_name = {member.name: member for member in self.members}
        members = [by_name[each] for each in order] if order else self.members
        name = name or prefix + self.name
        bases = " : " + ", ".join(self.bases) if self.bases else ""
        lines = [f"{self.keyword} {self.attribute} {name}{bases} {{"]
        lines += [f"{m.label} {m.text.replace('@', m.name)};" for m in members]
        lines += [self.functions.replace("@", name), "};"]
        if self.pack:
            lines = [f"#pragma pack(push, {self.pack})", *lines, "#pragma pack(pop)"]
        return "\n".join(lines).replace("$", prefix) + "\n"


def add_member(random, record, parts, cxx):
    roll = random.random()
    if roll < 0.52:
        record.add(random.choice(COMMON))
    elif roll < 0.62:
        unit, bits = random.choice([("unsigned char", 8), ("short", 16), ("int", 32), ("long", 64)])
        record.add(f"{unit} @ : {random.randint(1, bits)}")
    elif roll < 0.65:
        alignment = random.choice([8, 16, 32, 64])
        record.add(f"{random.choice(COMMON)} __attribute__((aligned({alignment})))",
                   stays=alignment == 64)
    elif roll < 0.66:
        record.add("char @[0]", stays=True)
    elif roll < 0.78 and parts:
        part = random.choice(parts)
        shares_tail = cxx and random.random() < 0.4
        record.add(f"{'[[no_unique_address]] ' * shares_tail}{part.keyword} ${part.name} @"
                   + random.choice(["", "", "[2]"]) * (not shares_tail),
                   destructed=part.destructed)
    elif roll < 0.82 and cxx:
        record.add(random.choice(DESTRUCTED), destructed=True)
    else:
        record.add(random.choice(RARE if random.random() < (0.4 if cxx else 0.85) else
                                 ONLY_CXX if cxx else ONLY_C))


def add_doubt(random, record):
    record.in_doubt = True
    kind = random.randrange(5)
    if kind == 0:
        record.attribute = "__attribute__((packed))"
    elif kind <= 2:
        record.pack = random.choice([1, 2, 4])
    elif kind == 3:
        for text in random.choice(UNNAMED_BITS):
            record.add(text)
    elif not record.bases:
        record.attribute = "__attribute__((ms_struct))"
        for text in MS_BITS:
            record.add(text)


def add_bases(random, record, parts):
    choices = [f"${part.name}" for part in parts if part.keyword == "struct"] * 4
    choices += ["Empty", "Other", "std::exception", random.choice(LIBRARY_CLASSES)]
    for base in dict.fromkeys(random.choices(choices, k=random.choice([0, 0, 1, 1, 1, 2, 3]))):
        record.bases.append("virtual " * (random.random() < 0.2) + base)
        record.destructed |= base in LIBRARY_CLASSES + ["std::exception"] or any(
            part.destructed for part in parts if base == "$" + part.name)


def make_class(random, record):
    """Most of these stop it from being plain old data."""
    record.functions = random.choice(
        ["", "", "", "", "@() {}", "@() = default;", "~@() {}", "virtual void act() {}"])
    record.functions = "public: " + record.functions
    record.destructed |= "~" in record.functions or any(m.destructed for m in record.members)
    roll = random.random()
    if roll < 0.1 and record.members and record.members[0].text in COMMON:
        record.members[0].text += " = 0"
    for member in record.members if roll > 0.85 else []:
        member.label = "public:" if "{" in member.text else random.choice(["public:", "private:"])


def make_record(random, name, parts, cxx, is_part):
    record = Record(name)
    if is_part and random.random() < 0.1:
        record.keyword = "union"
        for _ in range(2):
            record.add(random.choice(COMMON + ["char @[5]"]))
        return record
    if cxx:
        add_bases(random, record, parts)
    for _ in range(random.randint(0 if cxx else 1, 4) if is_part else random.randint(3, 8)):
        add_member(random, record, parts, cxx)
    roll = random.random()
    if roll < 0.12:
        add_doubt(random, record)
    elif roll < 0.16:
        record.attribute = f"__attribute__((aligned({random.choice([1, 16, 32])})))"
    if not is_part and not record.bases and random.random() < 0.15:
        record.add(random.choice(TAILS), stays=True)
    if cxx:
        make_class(random, record)
    return record


def make_family(random, cxx):
    """A type, after the types that it may be made of."""
    family = []
    for number in range(random.randint(0, 3)):
        family.append(make_record(random, f"part{number}", family, cxx, True))
    return family + [make_record(random, "whole", family, cxx, False)]
