#include "agent/stack/stack_table.h"

#include "agent/system/pages.h"

#define FIRST_SLOT_BITS 8

COLD bool stack_table_grow(struct stack_table *table)
{
	size_t old_slots = table->slots ? (size_t)table->mask + 1 : 0;
	struct stack_table grown = {
	        .shift = old_slots ? table->shift - 1 : 64 - FIRST_SLOT_BITS,
	        .count = table->count,
	};
	grown.mask = UINT64_MAX >> grown.shift;
	grown.slots = pages_map_hash_table(((size_t)grown.mask + 1) * sizeof *grown.slots);
	if (!grown.slots)
		return false;
	for (size_t old = 0; old < old_slots; old++)
		if (table->slots[old].hash)
			*stack_table_find(&grown, table->slots[old].hash) = table->slots[old];
	pages_unmap_table(table->slots, old_slots * sizeof *table->slots);
	*table = grown;
	return true;
}
