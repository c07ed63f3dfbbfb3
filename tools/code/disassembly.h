// Decodes a binary's instructions on demand, and remembers them.
#pragma once

#include "binary/image.h"
#include "code/instruction.h"

struct disassembly;

// NULL if Capstone lacks the architecture.
struct disassembly *disassembly_new(const struct architecture *architecture,
                                    const struct image *image);
void disassembly_free(struct disassembly *disassembly);

// Never NULL: what cannot be decoded is a trap. Valid while the disassembly lives.
const struct instruction *disassembly_at(struct disassembly *disassembly, uint64_t address);
