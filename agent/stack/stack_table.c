#include "agent/stack/stack_table.h"

#include "agent/system/pages.h"

#define FIRST_SLOTS 256

COLD bool stack_table_grow(struct stack_table *table)
{
	size_t old_slots = table->slots ? (size_t)table->mask + 1 : 0;
	size_t slots = 2 * old_slots ?: FIRST_SLOTS;
	struct stack_table grown = {pages_map_hash_table(slots * sizeof *grown.slots), slots - 1,
	                            __builtin_clzll(slots - 1), table->count};
	if (!grown.slots)
		return false;
	for (size_t old = 0; old < old_slots; old++)
		if (table->slots[old].hash)
			*stack_table_find(&grown, table->slots[old].hash) = table->slots[old];
	pages_unmap_table(table->slots, old_slots * sizeof *table->slots);
	*table = grown;
	return true;
}
