// The first word of an object on Apple's platforms, as objc4 packs it.
#pragma once

#include "apple/decoding.h"

enum isa_layout_set {
	ISA_X86_64 = 1 << 0,
	ISA_ARM64 = 1 << 1,
	ISA_ARM64E = 1 << 2,
	ISA_ANY = ISA_X86_64 | ISA_ARM64 | ISA_ARM64E,
};

// struct decoding: those of the layouts that fit; all of them, marked so, when none does.
GPtrArray *isa_read(uint64_t isa, unsigned layout_set);
