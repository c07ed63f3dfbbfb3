#include "agent/stack/folded_paths.h"

#include "agent/system/pages.h"

#include <stdbool.h>

#define FIRST_SLOTS 1024

// The slot that holds the hash, or else the empty one where it belongs.
static struct folded_path *find_slot(const struct folded_paths *paths, uint64_t hash)
{
	size_t position = (hash >> 32) * paths->slot_count >> 32;
	while (paths->slots[position].hash && paths->slots[position].hash != hash)
		position = (position + 1) & (paths->slot_count - 1);
	return &paths->slots[position];
}

static COLD bool grow(struct folded_paths *paths)
{
	struct folded_paths grown = {NULL, 2 * paths->slot_count ?: FIRST_SLOTS, paths->count};
	grown.slots = pages_map_hash_table(grown.slot_count * sizeof *grown.slots);
	if (!grown.slots)
		return false;
	for (size_t old = 0; old < paths->slot_count; old++)
		if (paths->slots[old].hash)
			*find_slot(&grown, paths->slots[old].hash) = paths->slots[old];
	pages_unmap_table(paths->slots, paths->slot_count * sizeof *paths->slots);
	*paths = grown;
	return true;
}

uint32_t folded_paths_find(const struct folded_paths *paths, uint64_t hash)
{
	const struct folded_path *slot = paths->count ? find_slot(paths, hash) : NULL;
	return slot && slot->hash ? slot->node : NO_NODE;
}

void folded_paths_add(struct folded_paths *paths, uint64_t hash, uint32_t node)
{
	if (paths->count == paths->slot_count / 4 * 3 && !grow(paths))
		return;
	*find_slot(paths, hash) = (struct folded_path){hash, node};
	paths->count++;
}
