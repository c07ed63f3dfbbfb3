#include "analysis/table.h"

#include "analysis/census.h"
#include "analysis/pricing.h"
#include "analysis/rows.h"
#include "analysis/selection.h"
#include "analysis/sites.h"
#include "analysis/table_notes.h"
#include "model/order.h"

#include <math.h>

static struct table *table_new(const struct profile *profile, const struct query *query)
{
	struct table *table = g_new0(struct table, 1);
	table->profile = profile;
	table->query = *query;
	table->warnings = g_ptr_array_new();
	table->processes = g_ptr_array_new();
	table->wrappers = g_ptr_array_new();
	table->strings = g_string_chunk_new(4096);
	table->array_names = g_hash_table_new(NULL, NULL);
	table->layouts = layouts_new();
	return table;
}

static void fill(struct table *table, const GArray *shares)
{
	rows_build(table, shares);
	census_take(table);
	table_notes_fill(table);
	table_sort(table);
}

struct table *table_build(const struct profile *profile, const struct query *query, GError **error)
{
	g_autoptr(Table) table = table_new(profile, query);
	if (!selection_choose_processes(table, error))
		return NULL;
	table->sites = sites_new(profile, query);
	g_autoptr(GArray) shares = selection_collect_shares(table);
	fill(table, shares);
	return g_steal_pointer(&table);
}

struct table *table_regroup(const struct table *source, enum grouping by)
{
	struct table *table = table_new(source->profile, &source->query);
	table->query.by = by;
	g_ptr_array_extend(table->processes, source->processes, NULL, NULL);
	table->sites = g_rc_box_acquire(source->sites);
	fill(table, source->shares);
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	g_ptr_array_unref(table->warnings);
	g_ptr_array_unref(table->processes);
	g_ptr_array_unref(table->wrappers);
	g_clear_pointer(&table->rows, g_array_unref);
	g_string_chunk_free(table->strings);
	g_clear_pointer(&table->array_names, g_hash_table_unref);
	g_clear_pointer(&table->layouts, layouts_free);
	g_clear_pointer(&table->shares, g_array_unref);
	g_clear_pointer(&table->sites, sites_release);
	g_free(table);
}

// Rows are large: their keys are sorted, and each row moves once.
struct rank {
	int64_t saving_bytes;
	int64_t footprint_bytes;
	guint row;
	bool upper_bound;
};

static int compare_ranks(const void *left_data, const void *right_data, G_GNUC_UNUSED void *unused)
{
	const struct rank *left = left_data;
	const struct rank *right = right_data;
	return ORDER(right->saving_bytes, left->saving_bytes)
	               ?: ORDER(left->upper_bound, right->upper_bound) ?: ORDER(right->footprint_bytes, left->footprint_bytes);
}

void table_sort(struct table *table)
{
	struct row *rows = (void *)table->rows->data;
	guint count = table->rows->len;
	g_autofree struct rank *ranks = g_new(struct rank, count);
	// Leaks and churn rank by their size.
	bool by_saving = table->query.view == VIEW_PEAK;
	for (guint i = 0; i < count; i++)
		ranks[i] = (struct rank){by_saving ? rows[i].advice.saving_bytes : 0,
		                         rows[i].figures.footprint_bytes, i,
		                         by_saving && rows[i].advice.upper_bound};
	g_qsort_with_data(ranks, (int)count, sizeof(*ranks), compare_ranks, NULL);
	for (guint start = 0; start < count; start++) {
		struct row first = rows[start];
		for (guint at = start, from; (from = ranks[at].row) != at; at = from) {
			rows[at] = from == start ? first : rows[from];
			ranks[at].row = at;
		}
	}
}

struct figures table_share_figures(const struct table *table, struct share share)
{
	return pricing_figures(table->layouts, share.bucket, table->query.view, table->query.model);
}

struct call table_site(const struct table *table, const struct bucket *bucket)
{
	return sites_fold(table->sites, bucket->stack);
}

const char *table_call_name(const struct table *table, struct call call)
{
	if (call_is_root(call))
		return call.stack == STACK_CUT ? "(stack cut short)" : "(no stack)";
	return call_frame(table->profile, call)->function ?: sites_at(table->sites, call)->name;
}

const char *table_type_name(const struct table *table, const struct bucket *bucket)
{
	const struct type *type = bucket->typing ? bucket->typing->type : NULL;
	if (!type || bucket->typing->shape != SHAPE_ARRAY)
		return type ? type->name : NULL;
	char *name = g_hash_table_lookup(table->array_names, type->name);
	if (!name) {
		g_autofree char *text = g_strconcat(type->name, "[]", NULL);
		name = g_string_chunk_insert(table->strings, text);
		g_hash_table_insert(table->array_names, (char *)type->name, name);
	}
	return name;
}

int64_t sampling_error_bytes(double variance)
{
	return llround(MIN(1.96 * sqrt(variance), 0x1p60));
}

void figures_add(struct figures *sum, const struct figures *figures, int sign)
{
	sum->blocks += sign * figures->blocks;
	sum->requested_bytes += sign * figures->requested_bytes;
	sum->round16_bytes += sign * figures->round16_bytes;
	sum->slack16_bytes += sign * figures->slack16_bytes;
	sum->usable_bytes += sign * figures->usable_bytes;
	sum->slack_bytes += sign * figures->slack_bytes;
	sum->overhead_bytes += sign * figures->overhead_bytes;
	sum->footprint_bytes += sign * figures->footprint_bytes;
	sum->padding_bytes += sign * figures->padding_bytes;
	sum->typed_bytes += sign * figures->typed_bytes;
	sum->short_lived_blocks += sign * figures->short_lived_blocks;
}
