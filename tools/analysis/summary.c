#include "analysis/summary.h"

#include "base/order.h"

struct summary summary_of(const struct table *table)
{
	struct summary summary = {0};
	for (guint i = 0; i < table->rows->len; i++) {
		const struct advice *advice = &g_array_index(table->rows, struct row, i).advice;
		summary.saving_bytes[advice->certainty] += advice->saving_bytes;
		summary.untouched_bytes += advice->untouched_bytes;
	}
	if (table->next_peak)
		memcpy(summary.saving_bytes, table->next_peak->gain_bytes,
		       sizeof(summary.saving_bytes));
	bool rss_known = true;
	double read_bytes = 0;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		summary.max_rss_bytes += (int64_t)process->max_rss_bytes;
		summary.peak_error_bytes += (int64_t)process->peak_error_bytes;
		rss_known &= process->max_rss_bytes != 0;
		const struct reading *reading = process_reading(process, table->query.view);
		summary.was_read |= reading != NULL;
		summary.read_heap_bytes += reading ? (int64_t)reading->footprint_bytes : 0;
		read_bytes += reading ? (double)reading->read_bytes : 0;
	}
	summary.coverage =
	        summary.read_heap_bytes ? read_bytes / (double)summary.read_heap_bytes : 1;
	if (!rss_known)
		summary.max_rss_bytes = 0;
	return summary;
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

GPtrArray *summary_leading_rows(const struct table *table, size_t count, size_t largest)
{
	const struct row *rows = (const void *)table->rows->data;
	guint total = table->rows->len;
	g_autofree bool *chosen = g_new0(bool, total);
	largest = MIN(largest, total);
	for (size_t round = 0; round < largest; round++) {
		guint best = total;
		for (guint i = 0; i < total; i++)
			if (!chosen[i] &&
			    (best == total ||
			     rows[i].figures.footprint_bytes > rows[best].figures.footprint_bytes))
				best = i;
		chosen[best] = true;
	}
	GPtrArray *leading = g_ptr_array_new();
	size_t others = count - largest;
	for (guint i = 0; i < total && leading->len < count; i++) {
		if (!chosen[i] && !others)
			continue;
		others -= !chosen[i];
		g_ptr_array_add(leading, (void *)&rows[i]);
	}
	return leading;
}
