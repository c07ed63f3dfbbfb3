"""Usage: rechain.py FILE FORMAT. Rewrites lld's chained pointers in a format of Apple's linker."""
import struct
import sys

path, wanted = sys.argv[1], int(sys.argv[2])
with open(path, "rb") as file:
    data = bytearray(file.read())


def read(layout, offset):
    return struct.unpack_from("<" + layout, data, offset)


def convert(word, base, signed):
    step = word >> 51 & 0xFFF
    target = word & (1 << 36) - 1
    if wanted == 6:
        return word if word >> 63 else word - base
    # arm64e: a step is 8 bytes, and a signed pointer has a discriminator above its offset.
    word_start = step // 2 << 51 | (1 << 63 | 0x6AE1 << 32 if signed else 0)
    if word >> 63:
        return word_start | 1 << 62 | word & 0xFFFF
    return word_start | (target if wanted == 1 and not signed else target - base)


segments = []
command = 32
for _ in range(read("I", 16)[0]):
    kind, size = read("II", command)
    if kind == 0x19:
        segments.append(read("QQQQ", command + 24))
    elif kind == 0x80000034:
        fixups = read("I", command + 8)[0]
    command += size
header_address = next(address for address, _, offset, size in segments if size and not offset)
starts = fixups + read("I", fixups + 4)[0]
for index, segment in enumerate(segments):
    info = starts + read("I", starts + 4 + 4 * index)[0]
    if info == starts:
        continue
    page_bytes = read("H", info + 4)[0]
    struct.pack_into("<H", data, info + 6, wanted)
    for page, first in enumerate(read(f"{read('H', info + 20)[0]}H", info + 22)):
        place = segment[2] + page * page_bytes + first
        stride = first != 0xFFFF
        while stride:
            pointer = read("Q", place)[0]
            struct.pack_into("<Q", data, place, convert(pointer, header_address, place % 16 == 0))
            stride = pointer >> 51 & 0xFFF
            place += 4 * stride
with open(path, "wb") as file:
    file.write(data)
