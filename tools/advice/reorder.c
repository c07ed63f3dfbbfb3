// Types that are smaller with their members in another order.
#include "layout/reorder.h"

#include "advice/kinds.h"
#include "analysis/short_name.h"
#include "base/number_text.h"

#include <inttypes.h>

static const struct finding_kind kind = {
        "reorder", "The same members in another order leave fewer holes.", PROOF_LESS_PADDING};

bool reordering_may_shrink(const struct table *table, const struct typing *typing)
{
	return typing && typing->type &&
	       (typing->shape == SHAPE_TAILED ||
	        reorder_best(table->layouts, typing->type) != typing->type);
}

GHashTable *reordering_savings_by_type(const struct table *table)
{
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
	for (guint i = 0; i < table->shares->len; i++) {
		struct share share = table_share(table, i);
		if (reordering_may_shrink(table, share.bucket->typing))
			g_array_append_val(shares, share);
	}
	g_autoptr(GArray) lots = lots_gather(
	        table, &(struct row){.shares = (void *)shares->data, .share_count = shares->len});
	GHashTable *savings = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < lots->len; i++) {
		struct lot lot = g_array_index(lots, struct lot, i);
		gpointer type = (gpointer)lot.bucket->typing->type;
		size_t saving = (size_t)lot_saving(lot, lot_reordered_bytes(table, lot));
		g_hash_table_insert(
		        savings, type,
		        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(savings, type)) +
		                         saving));
	}
	return savings;
}

static bool is_notable(const struct search *search, const struct type *type)
{
	if (!search->reordering_savings)
		return true;
	size_t saving = GPOINTER_TO_SIZE(g_hash_table_lookup(search->reordering_savings, type));
	return saving && (int64_t)saving >= search->notable_bytes;
}

// Of the heaviest lot that can shrink, as builds may differ in a type; NULL when none can.
static const struct type *shrinking_type(const struct table *table, const struct row *row)
{
	const struct type *type = NULL;
	uint64_t heaviest = 0;
	for (guint i = 0; row_type(row) && i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		uint64_t bytes = lot_reordered_bytes(table, lot) * lot.blocks;
		if (bytes > heaviest) {
			heaviest = bytes;
			type = lot.bucket->typing->type;
		}
	}
	return type;
}

// NULL when it saves a little somewhere, but nowhere enough to tell.
static const char *saving_elsewhere(const struct search *search, const struct row *row)
{
	bool saves = false;
	for (size_t i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		int64_t saving =
		        saving_by_reordering(search->table, row->lots, &allocator_models[i]);
		saves |= saving > 0;
		if (saving == 0 || saving < search->notable_bytes)
			continue;
		g_autofree char *amount = bytes_text(saving);
		g_autofree char *text = g_strdup_printf(" saves nothing here, %s on %s", amount,
		                                        allocator_models[i].name);
		return g_string_chunk_insert_const(search->table->strings, text);
	}
	return saves ? NULL : " saves nothing on any allocator";
}

static void apply(const struct table *table, G_GNUC_UNUSED const struct proposal *proposal,
                  struct lot lot, struct outcome *outcome)
{
	outcome->type = reorder_best(table->layouts, outcome->type);
	outcome->fewer_bytes += lot_reordered_tail_bytes(table, lot);
}

void find_reorder(struct search *search, const struct row *row)
{
	const struct table *table = search->table;
	const struct type *type = shrinking_type(table, row);
	if (!type)
		return;
	int64_t saving = saving_by_reordering(table, row->lots, NULL);
	struct proposal proposal = {
	        .finding = {.kind = &kind, .certainty = CERTAINTY_CERTAIN, .saving_bytes = saving},
	        .apply = apply,
	};
	if (!saving && row_size_is_hidden(row))
		proposal.aside = " may save a size class";
	else if (!saving && row->figures.footprint_bytes >= search->notable_bytes)
		proposal.aside = saving_elsewhere(search, row);
	if (saving ? !is_notable(search, type) : !proposal.aside)
		return;
	// Names the declaration to edit, unless it is the row's own type.
	const struct type *own = type;
	const struct type *element = pricing_tail_element(type);
	if (element && reorder_best(table->layouts, element) != element)
		type = element;
	const struct type *best = reorder_best(table->layouts, type);
	g_autoptr(GPtrArray) changed = reorder_changed_types(table->layouts, type);
	const struct type *edited = changed->len ? changed->pdata[changed->len - 1] : best;
	bool is_own = edited == best && type == own;
	g_autofree char *name = short_name(table->short_names, edited->name, true);
	uint64_t bytes = pricing_instance_bytes(type, NULL);
	uint64_t best_bytes = pricing_instance_bytes(best, NULL);
	g_autofree char *change =
	        row_size_is_hidden(row)
	                ? g_strdup_printf("%" PRIu64 " B less", bytes - best_bytes)
	                : g_strdup_printf("%" PRIu64 " -> %" PRIu64, bytes, best_bytes);
	search_propose(search, proposal, "reorder%s%s: %s", is_own ? "" : " ", is_own ? "" : name,
	               change);
}
