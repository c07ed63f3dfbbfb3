// Objects that live in the pointer itself.
#pragma once

#include "apple/decoding.h"

#define TAGGED_BASIC_TAGS 7

enum tagged_layout_set {
	TAGGED_LSB = 1 << 0,
	TAGGED_MSB = 1 << 1,
	TAGGED_SPLIT = 1 << 2,
	TAGGED_APPLE = TAGGED_LSB | TAGGED_MSB | TAGGED_SPLIT,
	TAGGED_LIBOBJC2 = 1 << 3,
};

// How the process scrambles its tagged pointers.
struct obfuscation {
	bool key_known;
	uint64_t key; // objc_debug_taggedpointer_obfuscator
	bool tags_known;
	uint8_t tags[TAGGED_BASIC_TAGS]; // objc_debug_tag60_permutations: what each tag is stored
	                                 // as
};

// struct decoding, the plausible ones first: one for each of the layouts under which the pointer is
// tagged, or else one which says that it is not.
GPtrArray *tagged_pointer_read(uint64_t pointer, unsigned layout_set,
                               const struct obfuscation *obfuscation);
