#include "analysis/table.h"

#include "analysis/census.h"
#include "analysis/pricing.h"
#include "analysis/rows.h"
#include "analysis/selection.h"
#include "analysis/sites.h"
#include "analysis/table_notes.h"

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

struct table *table_build(const struct profile *profile, const struct query *query, GError **error)
{
	g_autoptr(Table) table = table_new(profile, query);
	if (!selection_choose_processes(table, error))
		return NULL;
	table->sites = sites_new(profile, query);
	g_autoptr(GArray) shares = selection_collect_shares(table);
	rows_build(table, shares);
	census_take(table);
	table_notes_fill(table);
	table_sort(table);
	return g_steal_pointer(&table);
}

struct table *table_regroup(const struct table *source, enum grouping by)
{
	struct table *table = table_new(source->profile, &source->query);
	table->query.by = by;
	g_ptr_array_extend(table->processes, source->processes, NULL, NULL);
	table->sites = g_rc_box_acquire(source->sites);
	rows_build(table, source->shares);
	table->census = source->census;
	g_ptr_array_extend(table->wrappers, source->wrappers, NULL, NULL);
	table_notes_fill(table);
	table_sort(table);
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

// A sure saving comes before an equal upper bound.
static struct rank rank_by_saving(const struct row *row)
{
	return (struct rank){row->advice.saving_bytes * 2 + !row->advice.upper_bound,
	                     row->figures.footprint_bytes};
}

static struct rank rank_by_footprint(const struct row *row)
{
	return (struct rank){row->figures.footprint_bytes, 0};
}

void table_sort(struct table *table)
{
	// Leaks and churn rank by their size.
	rows_sort(table->rows, table->query.view == VIEW_PEAK ? rank_by_saving : rank_by_footprint);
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
