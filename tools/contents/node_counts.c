// Counts the containers that nodes make up, wherever those lie. One node in each has no link to it
// from the node above or before it.
#include "analysis/inside.h"
#include "base/identity.h"
#include "contents/join.h"

struct tally {
	uint64_t nodes;
	uint64_t links;
};

// The words that lead to further nodes, one bit for each; 0 for a block that is no such node.
static unsigned link_words(const struct type *type)
{
	static const struct {
		const char *type;
		unsigned words;
	} nodes[] = {
	        {"std::_Rb_tree_node<", 0xc},
	        {"std::__detail::_Hash_node<", 0x1},
	        {"std::_Fwd_list_node<", 0x1},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
		if (g_str_has_prefix(type->name, nodes[i].type))
			return nodes[i].words;
	return words_link_bytes(type) ? nodes[0].words : 0;
}

static const struct type *node_type_of(const struct join *join, uint32_t index)
{
	const struct group *group = heap_group(join->heap, index);
	const struct typing *typing = join_typing(join, index);
	if (!join_bucket(join, index) || !group->use.words || group->period != group->size)
		return NULL;
	const struct type *words = join_contents(join, join->entry_of_group[index])->words;
	return words ?: typing_is_record(typing) && typing->type->library ? typing->type : NULL;
}

// The nodes of one container may come from several sites, so without a type their size must do.
static uintptr_t *slot_of(GHashTable *slots, const struct type *type)
{
	return IDENTITY_SLOT(slots, type->by_offset ? 0 : identity_of(type), type->size);
}

void node_counts_find(struct join *join)
{
	g_autoptr(GHashTable) slots = identity_map_new();
	g_autoptr(GArray) tallies = g_array_new(false, true, sizeof(struct tally));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	for (guint i = 0; i < join->heap->groups->len; i++) {
		const struct group *group = heap_group(join->heap, i);
		const struct type *type = node_type_of(join, i);
		unsigned words = type ? link_words(type) : 0;
		if (!words)
			continue;
		uintptr_t *slot = slot_of(slots, type);
		*slot = *slot ?: g_array_set_size(tallies, tallies->len + 1)->len;
		struct tally *tally = &g_array_index(tallies, struct tally, *slot - 1);
		tally->nodes += group->use.blocks;
		for (size_t word = 0; words >> word && word < group_word_count(group); word++)
			tally->links += words >> word & 1 ? group->use.words[word].nonzero : 0;
		if (g_hash_table_add(seen, (void *)type))
			g_ptr_array_add(types, (void *)type);
	}
	for (guint i = 0; i < types->len; i++) {
		struct tally tally =
		        g_array_index(tallies, struct tally, *slot_of(slots, types->pdata[i]) - 1);
		struct node_count count = {types->pdata[i], tally.nodes, tally.nodes - tally.links};
		if (tally.nodes >= tally.links + MIN_JUDGED_INSTANCES)
			g_array_append_val(join->reading->node_counts, count);
	}
}
