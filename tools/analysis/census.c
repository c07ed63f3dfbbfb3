#include "analysis/census.h"

#include "analysis/sites.h"
#include "analysis/wrapper_names.h"
#include "base/identity.h"
#include "base/order.h"
#include "layout/objc_class.h"

#define MAX_LISTED_DEPTH 64
// Fewer unnamed bytes than this share of the heap are not worth a hint.
#define UNNAMED_SHARE 0.1

enum stack_mark {
	MARK_CUT = 1,
	MARK_COUNTED = 2
};

// The bytes that end at a site, or pass through a wrapper.
struct traffic {
	const struct call_site *site;
	uint64_t bytes;
};

static void add_traffic(const struct table *table, GArray *traffic, const struct bucket *bucket,
                        uint64_t bytes)
{
	struct sites *sites = table->sites;
	// Only there may a site lie beyond a call that is no wrapper.
	struct call end = sites->objc_modules ? table_site(table, bucket) : (struct call){0};
	struct call call = {bucket->stack, 0};
	for (int depth = 0; depth < MAX_LISTED_DEPTH && !call_is_root(call);
	     depth++, call = call_caller(sites->profile, call)) {
		const struct call_site *site = sites_at(sites, call);
		bool is_end = sites->objc_modules
		                      ? call.stack == end.stack && call.depth == end.depth
		                      : site->role == CALL_OWN;
		if (site->role == CALL_OWN && !is_end)
			continue;
		if (site->index >= traffic->len)
			g_array_set_size(traffic, sites->all->len);
		struct traffic *sum = &g_array_index(traffic, struct traffic, site->index);
		*sum = (struct traffic){site, sum->bytes + bytes};
		if (is_end)
			return;
	}
}

static void count_shares(struct table *table, const GArray *shares, GArray *traffic)
{
	struct census *census = &table->census;
	const GArray *stacks = table->profile->stacks;
	g_autofree uint8_t *marks = g_new0(uint8_t, stacks->len);
	marks[STACK_CUT] = MARK_CUT;
	for (guint i = STACK_ROOTS; i < stacks->len; i++)
		marks[i] = marks[g_array_index(stacks, struct stack, i).caller];
	for (guint i = 0; i < shares->len; i++) {
		const struct bucket *bucket = g_array_index(shares, struct share, i).bucket;
		struct amount amount = bucket_amount(bucket, table->query.view);
		const struct type *type = bucket->typing ? bucket->typing->type : NULL;
		if (type && type->kind == TYPE_OBJC_CLASS && !objc_class_is_association(type))
			census->objects += (int64_t)amount.blocks;
		if (bucket->taggable)
			census->taggable_blocks += (int64_t)amount.blocks;
		census->stacks += !(marks[bucket->stack] & MARK_COUNTED);
		census->cut_stacks += marks[bucket->stack] == MARK_CUT;
		marks[bucket->stack] |= MARK_COUNTED;
		add_traffic(table, traffic, bucket, amount.usable_bytes);
	}
}

static bool is_named(const struct traffic *traffic)
{
	return traffic->site && traffic->site->frame->function;
}

static int compare_traffic(const void *left_data, const void *right_data)
{
	const struct traffic *left = left_data;
	const struct traffic *right = right_data;
	return ORDER(is_named(right), is_named(left)) ?: ORDER(right->bytes, left->bytes);
}

// NULL for the loader, whose frames are folded but which nobody would call a wrapper.
static const char *listed_name(const struct call_site *site)
{
	if (wrapper_is_loader(site->module))
		return NULL;
	bool by_module = site->role == CALL_KNOWN_WRAPPER && site->module &&
	                 (!site->frame->function || site->objc_library);
	return by_module ? site->module->name : site->name;
}

void census_take(struct table *table, const GArray *shares)
{
	struct census *census = &table->census;
	for (guint i = 0; i < table->processes->len; i++)
		census->peak_footprint_bytes +=
		        (int64_t)process_peak_footprint(table->processes->pdata[i]);
	g_autoptr(GArray) traffic = g_array_new(false, true, sizeof(struct traffic));
	count_shares(table, shares, traffic);
	g_array_sort(traffic, compare_traffic);

	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) unnamed_bytes = identity_map_new();
	uint64_t most_unnamed = (uint64_t)(UNNAMED_SHARE * (double)table->totals.usable_bytes);
	for (guint i = 0; i < traffic->len; i++) {
		struct traffic sum = g_array_index(traffic, struct traffic, i);
		if (!sum.site || sum.site->role == CALL_AGENT)
			continue;
		if (sum.site->role != CALL_OWN) {
			char *name = (char *)listed_name(sum.site);
			if (name && g_hash_table_add(listed, name))
				g_ptr_array_add(table->wrappers, name);
		} else if (sum.site->module && !sum.site->frame->line) {
			uint64_t bytes = *IDENTITY_SLOT(unnamed_bytes,
			                                identity_of(sum.site->module)) += sum.bytes;
			if (bytes > most_unnamed)
				census->unnamed_module = sum.site->module;
			most_unnamed = MAX(most_unnamed, bytes);
		}
	}
}
