// How glibc's malloc lays out its memory on a 64-bit machine, from 2.32 on.
#pragma once

#include "heap/window.h"

// A chunk starts with the size of a free chunk before it, and its own. The block follows, and runs
// into the first word of the next chunk.
#define CHUNK_SIZE_AT 8
#define CHUNK_HEAD_BYTES 16
#define CHUNK_ALIGNMENT 16
#define MIN_CHUNK_BYTES 32

// In the low bits of the size.
enum chunk_flag {
	CHUNK_PREVIOUS_IN_USE = 1,
	CHUNK_MAPPED = 2,
	CHUNK_OF_OTHER_ARENA = 4,
	CHUNK_FLAGS = 7,
};

// An arena's fields, from its bins. Before its top lie the fast bins, which 2.43 no longer has.
#define ARENA_BINS 127
#define ARENA_TOP_AT (-16)
#define ARENA_NEXT_AT 2048
#define ARENA_SYSTEM_BYTES_AT 2072
#define ARENA_END_AT 2088
#define BINS_AFTER_FAST_BINS 112
#define BINS_WITHOUT_FAST_BINS 24
#define FAST_BINS 10
#define FAST_BINS_AT 16 // from the arena's start
#define ARENA_FLAGS_AT 4
#define ARENA_IS_SCATTERED 2

// 0 if it cannot be read.
static inline uint64_t memory_word(const struct memory *memory, uint64_t address)
{
	uint64_t word = 0;
	return memory_read(memory, address, &word, sizeof(word)) ? word : 0;
}

static inline uint64_t mappings_writable_bytes(const struct memory *memory)
{
	uint64_t bytes = 0;
	for (guint i = 0; i < memory->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		bytes += mapping->writable ? mapping->end - mapping->start : 0;
	}
	return bytes;
}

// A link of a thread cache or fast bin is stored mixed with its own address.
static inline uint64_t glibc_reveal_link(uint64_t address, uint64_t stored)
{
	return stored ^ address >> 12;
}
