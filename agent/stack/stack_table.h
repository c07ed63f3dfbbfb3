// From a 64-bit hash of a stack to its name. The hash is trusted. Unlike a cache, this never
// forgets, so no stack is added to the capture twice.
#pragma once

#include "agent/stack/name_cache.h"

struct stack_table {
	struct stack_name *slots; // the hash is 0 in an empty one
	uint32_t mask;
	uint32_t shift;
	uint32_t count;
	struct stack_name *latest;
};

// Also sets up a table that is all zero. Leaves it as it was on failure.
bool stack_table_grow(struct stack_table *table);

// The slot that holds the hash, or else the empty one where it belongs.
ALWAYS_INLINE struct stack_name *stack_table_find(const struct stack_table *table, uint64_t hash)
{
	size_t position = hash >> table->shift;
	while (table->slots[position].hash != hash && table->slots[position].hash)
		position = (position + 1) & table->mask;
	return &table->slots[position];
}

ALWAYS_INLINE struct stack_name *stack_table_add(struct stack_table *table, uint64_t hash)
{
	// If the table cannot grow, recording has stopped, and the slot stays empty.
	bool has_room = likely(table->count < table->mask / 4 * 3) || stack_table_grow(table);
	struct stack_name *slot = stack_table_find(table, hash);
	*slot = (struct stack_name){.hash = has_room ? hash : 0};
	table->count += has_room;
	return slot;
}

// Adds the hash if it is new. The entry is valid until the next call.
//
// The table outgrows the processor's cache. But a program repeats its sequences of allocations, so
// each entry notes where the one after it lay, and that is fetched while the program runs.
ALWAYS_INLINE struct stack_name *stack_table_visit(struct stack_table *table, uint64_t hash)
{
	table->latest->next = hash >> 32;
	struct stack_name *name = stack_table_find(table, hash);
	if (unlikely(!name->hash))
		name = stack_table_add(table, hash);
	__builtin_prefetch(&table->slots[name->next >> (table->shift - 32)]);
	return table->latest = name;
}
