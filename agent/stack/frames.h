// The return addresses that one thread has met.
#pragma once

#include "agent/stack/unwind_rule.h"
#include "agent/system/capture.h"
#include "agent/system/id_index.h"
#include "agent/system/pages.h"

// Frames of the agent itself, and the zero that ends some stacks, are in no capture.
#define FRAME_HIDDEN 0
#define NO_PARENT UINT32_MAX

struct known_frame {
	uintptr_t pc;
	struct unwind_rule rule;
	struct known_frame *last_caller; // a guess that spares a look-up; never NULL
	uint64_t hash;                   // of the id, and fit to be added up
	uint32_t id;
	uint32_t load_number; // of its module, or 0
	uint32_t first_depth; // where the kept stack holds it first; stale unless that agrees
	// The latest node made of it, and that node's parent.
	uint32_t last_parent;
	uint32_t last_node;
} CACHE_ALIGNED;

struct frame_table {
	struct known_frame **slots;
	uint32_t mask;
	uint32_t shift;
	uint32_t count;
	struct appender appender;
	struct pool pool;
	// A module may be loaded again, anywhere. Its frames then get the ids that they had.
	struct id_index unloaded_ids;
	struct known_frame *spares;  // linked by last_caller, and ending in unlearnt
	struct known_frame unlearnt; // for a frame that cannot be learnt just now
};

bool frames_start(void);
bool frame_table_init(struct frame_table *table);
// Drops the frames of unloaded modules.
void frame_table_purge(struct frame_table *table);
struct known_frame *frame_table_learn_slow(struct frame_table *table, uintptr_t pc);

ALWAYS_INLINE struct known_frame *frame_table_find(struct frame_table *table, uintptr_t pc)
{
	for (uint32_t slot = hash_word(pc) >> table->shift;; slot = (slot + 1) & table->mask) {
		struct known_frame *frame = table->slots[slot];
		if (unlikely(!frame))
			return frame_table_learn_slow(table, pc);
		if (likely(frame->pc == pc))
			return frame;
	}
}

ALWAYS_INLINE struct known_frame *frame_table_find_caller(struct frame_table *table,
                                                          struct known_frame *callee, uintptr_t pc)
{
	// Half of the guesses are wrong, and finding that out may itself take a cache miss.
	__builtin_prefetch(&table->slots[hash_word(pc) >> table->shift]);
	if (callee->last_caller->pc != pc)
		callee->last_caller = frame_table_find(table, pc);
	return callee->last_caller;
}
