#include "analysis/summary.h"

#include "model/order.h"

// Fewer unnamed bytes than this share of the heap are not worth a hint.
#define UNNAMED_SHARE 0.1

static void count_stacks(const struct table *table, struct summary *summary)
{
	enum {
		CUT = 1,
		COUNTED = 2
	};
	const GArray *stacks = table->profile->stacks;
	g_autofree uint8_t *marks = g_new0(uint8_t, stacks->len);
	marks[STACK_CUT] = CUT;
	for (guint i = STACK_ROOTS; i < stacks->len; i++)
		marks[i] = marks[g_array_index(stacks, struct stack, i).caller];
	for (guint i = 0; i < table->shares->len; i++) {
		const struct bucket *bucket = g_array_index(table->shares, struct share, i).bucket;
		const struct type *type = bucket->typing ? bucket->typing->type : NULL;
		if (type && type->kind == TYPE_OBJC_CLASS)
			summary->objects += (int64_t)bucket->amounts[table->query.view].blocks;
		if (marks[bucket->stack] & COUNTED)
			continue;
		summary->stacks++;
		summary->cut_stacks += marks[bucket->stack] & CUT;
		marks[bucket->stack] |= COUNTED;
	}
}

struct summary summary_of(const struct table *table)
{
	const struct figures *totals = &table->totals;
	struct summary summary = {
	        .padding_bytes = totals->padding_bytes,
	        .rounding_bytes = totals->slack_bytes,
	        .header_bytes = totals->overhead_bytes,
	        .object_header_bytes = figures_object_header_bytes(totals),
	};
	summary.data_bytes =
	        totals->requested_bytes - summary.padding_bytes - summary.object_header_bytes;
	for (guint i = 0; i < table->rows->len; i++) {
		const struct advice *advice = &g_array_index(table->rows, struct row, i).advice;
		summary.saving_bytes += advice->upper_bound ? 0 : advice->saving_bytes;
		summary.untouched_bytes += advice->untouched_bytes;
	}
	bool rss_known = true;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		summary.peak_footprint_bytes += (int64_t)process_peak_footprint(process);
		summary.max_rss_bytes += (int64_t)process->max_rss_bytes;
		summary.peak_error_bytes += (int64_t)process->peak_error_bytes;
		rss_known &= process->max_rss_bytes != 0;
	}
	if (!rss_known)
		summary.max_rss_bytes = 0;
	if (table->shares)
		count_stacks(table, &summary);
	return summary;
}

const struct module *summary_unnamed_module(const struct table *table)
{
	g_autoptr(GHashTable) unnamed_bytes = g_hash_table_new(NULL, NULL);
	const struct module *worst = NULL;
	size_t worst_bytes = (size_t)(UNNAMED_SHARE * (double)table->totals.usable_bytes);
	for (guint i = 0; table->shares && i < table->shares->len; i++) {
		const struct bucket *bucket = g_array_index(table->shares, struct share, i).bucket;
		struct call site = table_site(table, bucket);
		struct module *module =
		        call_is_root(site) ? NULL : call_location(table->profile, site)->module;
		if (!module || call_frame(table->profile, site)->line)
			continue;
		size_t bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(unnamed_bytes, module)) +
		               bucket->amounts[table->query.view].usable_bytes;
		g_hash_table_insert(unnamed_bytes, module, GSIZE_TO_POINTER(bytes));
		if (bytes > worst_bytes) {
			worst = module;
			worst_bytes = bytes;
		}
	}
	return worst;
}

static int compare_zones(const void *left, const void *right)
{
	return ORDER(((const struct zone_objects *)right)->allocated,
	             ((const struct zone_objects *)left)->allocated);
}

GArray *summary_zone_objects(const struct table *table)
{
	GArray *sums = g_array_new(false, false, sizeof(struct zone_objects));
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < table->processes->len; i++) {
		const GArray *zones =
		        ((const struct process *)table->processes->pdata[i])->zone_objects;
		for (guint index = 0; index < zones->len; index++) {
			struct zone_objects zone = g_array_index(zones, struct zone_objects, index);
			guint number =
			        GPOINTER_TO_UINT(g_hash_table_lookup(numbers, zone.type->name));
			if (number)
				g_array_index(sums, struct zone_objects, number - 1).allocated +=
				        zone.allocated;
			else
				g_hash_table_insert(
				        numbers, (char *)zone.type->name,
				        GUINT_TO_POINTER(g_array_append_val(sums, zone)->len));
		}
	}
	g_array_sort(sums, compare_zones);
	return sums;
}
