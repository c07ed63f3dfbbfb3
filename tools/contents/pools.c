// A block that others point into at several places is a pool, and each part of it has a user of its
// own. Two that are equal cannot become one, and parts that are equal are no spare tail.
#include "contents/join.h"

#define MIN_POOL_BYTES 256
#define MIN_INNER_POINTERS 2

bool *pools_find(const struct join *join)
{
	const struct heap *heap = join->heap;
	g_autofree uint64_t *of_groups = g_new0(uint64_t, heap->groups->len + 1);
	for (uint32_t i = 0; i < heap->edge_count; i++)
		if (!heap->edges[i].at_start)
			of_groups[heap->groups_of[heap->edges[i].target]]++;
	for (guint i = 0; i < heap->roots->len; i++) {
		struct root root = g_array_index(heap->roots, struct root, i);
		of_groups[heap->groups_of[root.target]] +=
		        !root.at_start && root.kind != ROOT_STACK;
	}
	bool *is_pool = g_new0(bool, join->buckets->len + 1);
	for (guint i = 0; i < heap->groups->len; i++) {
		const struct group *group = heap_group(heap, i);
		uint32_t entry = join->entry_of_group[i];
		// Pointers into a text only read it.
		if (entry != NO_BUCKET && group->size >= MIN_POOL_BYTES &&
		    of_groups[i] > MIN_INNER_POINTERS * group->use.blocks)
			is_pool[entry] = !join_contents(join, entry)->is_text;
	}
	return is_pool;
}
