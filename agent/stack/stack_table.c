#include "agent/stack/stack_table.h"

#include "agent/system/pages.h"

#define FIRST_SLOTS 256

COLD bool stack_table_grow(struct stack_table *table)
{
	size_t old_slots = table->slots ? (size_t)table->mask + 1 : 0;
	size_t slots = 2 * old_slots ?: FIRST_SLOTS;
	struct stack_name *memory = pages_map_hash_table(slots * sizeof *memory);
	if (!memory)
		return false;
	struct stack_table grown = {memory, slots - 1, __builtin_clzll(slots - 1), table->count,
	                            memory};
	for (size_t old = 0; old < old_slots; old++)
		if (table->slots[old].hash)
			*stack_table_find(&grown, table->slots[old].hash) = table->slots[old];
	pages_unmap_table(table->slots, old_slots * sizeof *table->slots);
	*table = grown;
	return true;
}
