// Where a process's resident memory is at one moment. The agent's own is left out.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum account_part {
	RESIDENT_LIVE,       // blocks, with their rounding and headers
	RESIDENT_RELEASABLE, // free, and in pages that the allocator could give back
	RESIDENT_PINNED, // the rest of the pages that live blocks keep, and the allocator's tables
	RESIDENT_MAPPED, // the program's own mappings
	RESIDENT_STACK,
	RESIDENT_FILE,
	RESIDENT_GLOBAL,
	RESIDENT_OTHER,
	ACCOUNT_PARTS
};

// All zero if none was taken.
struct account {
	uint64_t bytes[ACCOUNT_PARTS];
	// Without a list of all blocks, the parts before RESIDENT_STACK cannot be told apart. They
	// are then 0, and their memory is in RESIDENT_OTHER.
	bool knows_blocks;
	uint64_t table_bytes; // of the pinned: the allocator's own tables
	uint64_t top_bytes;   // of the releasable: the ends of glibc's thread arenas
	uint32_t thread_arenas;
	uint64_t spread_bytes; // the size of all of glibc's arenas but the largest
	uint64_t drift_bytes;  // by how much the live heap changed while the account was taken
};

static inline uint64_t account_rss_bytes(const struct account *account)
{
	uint64_t bytes = 0;
	for (int part = 0; part < ACCOUNT_PARTS; part++)
		bytes += account->bytes[part];
	return bytes;
}

static inline bool account_knows(const struct account *account, enum account_part part)
{
	return account->knows_blocks || part >= RESIDENT_STACK;
}

// The share of some blocks in an account.
struct residence {
	uint64_t blocks;
	uint64_t footprint_bytes;
	uint64_t resident_bytes;
	uint64_t pinned_bytes;
	uint64_t pinned_alone_bytes; // of those, on pages that no other site has a block on
};
