// From the hash of a folded path to its node. The hash is trusted. Unlike a cache, this never
// forgets: a path that got a second node would let the tree grow without end.
#pragma once

#include "agent/system/compiler.h"

#include <stddef.h>
#include <stdint.h>

#define NO_NODE UINT32_MAX

struct __attribute__((packed, aligned(4))) folded_path {
	uint64_t hash; // 0 in an empty slot
	uint32_t node;
};

// All zero is empty.
struct folded_paths {
	struct folded_path *slots;
	size_t slot_count;
	size_t count;
};

// NO_NODE if the path is new.
uint32_t folded_paths_find(const struct folded_paths *paths, uint64_t hash);
// The path must be new.
void folded_paths_add(struct folded_paths *paths, uint64_t hash, uint32_t node);
