// Maps, sets and lists with so few entries that a sorted vector would cost far less.
#include "advice/kinds.h"
#include "base/number_text.h"
#include "layout/layout.h"

#define MAX_MEAN_ENTRIES 16
#define VECTOR_BYTES 24

static const struct finding_kind kind = {"small_container",
                                         "Each entry has a block of its own, with links. A few "
                                         "entries are found as fast in a sorted "
                                         "vector that is sized to fit.",
                                         PROOF_BLOCKS_MOVED};

// The member that is the container, if it is one of many small ones; or NULL.
static const struct owner *small_container_of(struct lot lot)
{
	const struct owner *owner = lot.owner;
	if (!owner || owner->kind != OWNER_MEMBER || owner->containers < MIN_JUDGED_INSTANCES ||
	    !owner->nodes || owner->nodes > MAX_MEAN_ENTRIES * owner->containers)
		return NULL;
	const struct type *container = layout_member(owner->holder, owner->member)->type;
	return container && container->library && container->size >= VECTOR_BYTES ? owner : NULL;
}

// A hash table's buckets go with its nodes.
static bool is_bucket_array(const struct typing *typing)
{
	return typing && typing->type && typing->shape == SHAPE_ARRAY &&
	       strcasestr(typing->type->name, "hash_node");
}

static void apply(G_GNUC_UNUSED const struct table *table,
                  G_GNUC_UNUSED const struct proposal *proposal, struct lot lot,
                  struct outcome *outcome)
{
	const struct owner *owner = small_container_of(lot);
	const struct member *value = owner ? typing_node_value(lot.bucket->typing) : NULL;
	if (!value && !(owner && is_bucket_array(lot.bucket->typing)))
		return;
	if (value) {
		double entries = (double)owner->nodes / (double)owner->containers;
		uint64_t entry_bytes =
		        value->size_bits / 8 - MIN(outcome->fewer_bytes, value->size_bits / 8);
		double vector = (double)block_cost_footprint(
		        lot_cost(lot, (uint64_t)(entries * (double)entry_bytes + 0.5)));
		outcome->cost_bytes +=
		        (int64_t)((double)outcome->blocks / entries *
		                  MAX(vector - (double)search_holder_saving(lot, VECTOR_BYTES), 0));
	}
	outcome->blocks = 0;
}

void find_small_container(struct search *search, const struct row *row)
{
	const struct owner *owner = NULL;
	for (guint i = 0;
	     row->figures.traced_bytes && row_type(row) && !owner && i < row->lots->len; i++)
		owner = small_container_of(row_lot(row, i));
	if (!owner)
		return;
	struct proposal proposal =
	        search_observed(search, row,
	                        (struct proposal){.finding = {.kind = &kind, .member = owner->name},
	                                          .apply = apply});
	if (!search_is_notable(search, proposal.finding.saving_bytes))
		return;
	const char *type = layout_member(owner->holder, owner->member)->type->name;
	g_autofree char *stem = g_strndup(type, strcspn(type, "<"));
	bool is_list = strcasestr(stem, "list");
	g_autofree char *containers = count_text((int64_t)owner->containers);
	g_autofree char *saving = bytes_text(proposal.finding.saving_bytes);
	proposal.brief = is_list ? "use a vector" : "use a sorted vector";
	search_propose(search, proposal, "%s %s in %s hold %.3g entries each: a %svector saves %s",
	               containers,
	               is_list                   ? "lists"
	               : strcasestr(stem, "set") ? "sets"
	                                         : "maps",
	               search_short_name(search, owner->name),
	               (double)owner->nodes / (double)owner->containers, is_list ? "" : "sorted ",
	               saving);
}
