#include "agent/system/id_index.h"

#include "agent/system/capture.h"
#include "agent/system/pages.h"

#define FIRST_SLOT_BITS 10
#define PREFETCH_SLOTS 32

COLD bool id_index_grow(struct id_index *index, id_hash_function *hash_of)
{
	size_t old_slots = index->slots ? (size_t)index->mask + 1 : 0;
	struct id_index grown = {
	        .shift = old_slots ? index->shift - 1 : 64 - FIRST_SLOT_BITS,
	        .count = index->count,
	};
	grown.mask = UINT64_MAX >> grown.shift;
	grown.slots = pages_map_hash_table(((size_t)grown.mask + 1) * sizeof *grown.slots);
	if (!grown.slots)
		return false;
	for (size_t old = 0; old < old_slots; old++) {
		const uint32_t *ahead = &index->slots[(old + PREFETCH_SLOTS) & index->mask];
		__builtin_prefetch(capture_record(id_index_id(ahead)));
		if (!index->slots[old])
			continue;
		uint32_t position = hash_of(id_index_id(&index->slots[old])) >> grown.shift;
		while (grown.slots[position])
			position = (position + 1) & grown.mask;
		grown.slots[position] = index->slots[old];
	}
	pages_unmap_table(index->slots, old_slots * sizeof *index->slots);
	*index = grown;
	return true;
}
