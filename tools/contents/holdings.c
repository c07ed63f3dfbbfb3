// Counts the blocks of each bucket by their owners.
#include "analysis/inside.h"
#include "base/key_sort.h"
#include "base/order.h"
#include "base/word_map.h"
#include "contents/join.h"

struct entry_holding {
	uint64_t entry;
	struct holding holding;
};

static int compare_holdings(const void *left_data, const void *right_data)
{
	const struct entry_holding *left = left_data, *right = right_data;
	return ORDER(right->holding.blocks, left->holding.blocks);
}

void holdings_count(struct join *join, const uint32_t *owners, const uint8_t *duplicate_flags)
{
	const struct heap *heap = join->heap;
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct entry_holding));
	g_auto(WordMap) places = {0};
	// For each entry, 1 + the index of its latest holding.
	g_autofree uint32_t *latest = g_new0(uint32_t, join->buckets->len + 1);
	for (uint32_t block = 0; block < heap->block_count; block++) {
		uint32_t entry = join->entry_of_group[heap->groups_of[block]];
		if (entry == NO_BUCKET)
			continue;
		uint32_t owner = owners[block];
		uint32_t number = latest[entry];
		if (!number ||
		    g_array_index(all, struct entry_holding, number - 1).holding.owner != owner)
			number = latest[entry] =
			        word_map_intern_pair(&places, entry, owner, all->len + 1);
		if (number > all->len)
			g_array_append_vals(all, &(struct entry_holding){entry, {owner, 0, 0}}, 1);
		struct holding *holding =
		        &g_array_index(all, struct entry_holding, number - 1).holding;
		holding->blocks++;
		if (heap->flags[block] & duplicate_flags[entry])
			holding->duplicates++;
	}
	key_sort(all, compare_holdings);
	for (guint i = 0; i < all->len; i++) {
		struct entry_holding *one = &g_array_index(all, struct entry_holding, i);
		struct slice *slice = &join_contents(join, (uint32_t)one->entry)->holdings;
		slice->first = i - slice->count++;
		g_array_append_val(join->reading->holdings, one->holding);
		struct owner *owner =
		        &g_array_index(join->reading->owners, struct owner, one->holding.owner);
		owner->duplicates += one->holding.duplicates;
		const struct typing *typing =
		        ((struct bucket *)join->buckets->pdata[one->entry])->typing;
		owner->has_framework_objects |= typing && typing->type && typing->type->library &&
		                                typing->type->kind == TYPE_OBJC_CLASS;
		if (typing_node_value(typing))
			owner->nodes += one->holding.blocks;
	}
}
