// Gives each bucket its share of the resident and the pinned memory.
#include "analysis/objc_sites.h"
#include "contents/join.h"

static void add_groups(struct join *join)
{
	for (guint i = 0; i < join->heap->groups->len; i++) {
		const struct group *group = heap_group(join->heap, i);
		if (join->entry_of_group[i] == NO_BUCKET)
			continue;
		struct residence *residence =
		        &join_contents(join, join->entry_of_group[i])->residence;
		residence->blocks += group->blocks;
		residence->footprint_bytes += group->blocks * group->footprint;
		residence->resident_bytes += group->resident_bytes;
	}
}

// Equal for the entries of one site. 0 for no entry.
static uint32_t site_of(struct join *join, uint32_t *sites_of_entries, uint32_t block)
{
	uint32_t group = join->heap->groups_of[block], entry = join->entry_of_group[group];
	if (entry == NO_BUCKET)
		return 0;
	if (!sites_of_entries[entry]) {
		struct call call = bucket_site(join->sites, join_bucket(join, group));
		sites_of_entries[entry] =
		        call_is_root(call) ? 1 : 2 + sites_at(join->sites, call)->index;
	}
	return sites_of_entries[entry];
}

// Each block on the pages keeps them as much as any other does.
static void charge(struct join *join, uint32_t *sites_of_entries, struct pinned_pages pages)
{
	bool is_alone = true;
	for (uint32_t block = pages.first_block; is_alone && block < pages.last_block; block++)
		is_alone = join->heap->groups_of[block] == join->heap->groups_of[block + 1] ||
		           site_of(join, sites_of_entries, block) ==
		                   site_of(join, sites_of_entries, block + 1);
	uint32_t count = pages.last_block - pages.first_block + 1;
	uint32_t each = pages.free_bytes / count, rest = pages.free_bytes % count;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t entry = join->entry_of_group[join->heap->groups_of[pages.first_block + i]];
		if (entry == NO_BUCKET)
			continue;
		struct residence *residence = &join_contents(join, entry)->residence;
		residence->pinned_bytes += each + (i < rest);
		residence->pinned_alone_bytes += is_alone ? each + (i < rest) : 0;
	}
}

void residence_find(struct join *join)
{
	const struct heap *heap = join->heap;
	join->reading->account = heap->account;
	if (!heap->account.knows_blocks)
		return;
	add_groups(join);
	g_autofree uint32_t *sites_of_entries = g_new0(uint32_t, join->buckets->len + 1);
	for (guint i = 0; i < heap->pinned->len; i++)
		charge(join, sites_of_entries, g_array_index(heap->pinned, struct pinned_pages, i));
}
