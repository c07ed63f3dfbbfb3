#include "analysis/table_build.h"

#include "analysis/alike.h"
#include "analysis/audit_notes.h"
#include "analysis/census.h"
#include "analysis/notes.h"
#include "analysis/objc_sites.h"
#include "analysis/ranking.h"
#include "analysis/rows.h"
#include "analysis/selection.h"
#include "analysis/sites.h"
#include "analysis/timeline.h"
#include "common/allocator_model.h"

static void describe_source(struct table *table)
{
	const struct allocator_model *model = table->query.model;
	const char *allocator = NULL;
	table->measured = !model;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		table->measured &= !process->sample_bytes || table->query.by == BY_MAPPING;
		table->measured &= !process->audit;
		allocator = !i || allocator == process->allocator ? process->allocator : "mixed";
	}
	table->allocator = model ? model->name : allocator ?: "unknown";
	table->complete = table->profile->losses->len == 0;
}

static void leave_out_gnu_only(struct table *table, GArray *shares)
{
	struct share *all = (void *)shares->data, *left_out = g_new(struct share, shares->len);
	g_ptr_array_add(table->memory, left_out);
	table->census.gnu_only = left_out;
	guint kept = 0;
	for (guint i = 0; i < shares->len; i++) {
		if (!objc_sites_is_gnu_only(table->sites, all[i].bucket)) {
			all[kept++] = all[i];
			continue;
		}
		struct amount amount = bucket_amount(all[i].bucket, table->query.view);
		table->census.gnu_only_bytes +=
		        (int64_t)(amount.usable_bytes + amount.overhead_bytes);
		left_out[table->census.gnu_only_count++] = all[i];
	}
	g_array_set_size(shares, kept);
}

struct table *table_build(const struct profile *profile, const struct query *query, GError **error)
{
	g_autoptr(Table) table = table_new(profile, query);
	if (!selection_choose_processes(table, error))
		return NULL;
	// A binary says nothing of who makes its objects.
	if (table_audit(table) && query->by == BY_SITE)
		table->query.by = BY_CLASS;
	table->is_walked = table->processes->len;
	for (guint i = 0; i < table->processes->len; i++)
		table->is_walked &=
		        (((struct process *)table->processes->pdata[i])->flags & RAW_WALKED) != 0;
	// Such a capture has one moment.
	if (table->is_walked && query->view == VIEW_PEAK)
		table->query.view = VIEW_EXIT;
	table->query.is_now |= table->is_walked;
	table->sites = sites_new(profile, query);
	g_autoptr(GArray) shares = selection_collect_shares(table);
	if (query->model && query->model->apple)
		leave_out_gnu_only(table, shares);
	table->whole_shares = alike_merge(table, shares);
	rows_build(table);
	timeline_fill(table, NULL);
	census_take(table, shares);
	describe_source(table);
	(table_audit(table) ? audit_notes_add : notes_add_warnings)(table);
	table_sort(table);
	return g_steal_pointer(&table);
}

struct table *table_regroup(const struct table *source, enum grouping by)
{
	struct table *table = table_new(source->profile, &source->query);
	table->query.by = by;
	table->is_walked = source->is_walked;
	g_ptr_array_extend(table->processes, source->processes, NULL, NULL);
	table->sites = g_rc_box_acquire(source->sites);
	table->whole_shares = source->query.by == BY_STACK
	                              ? alike_merge(table, source->whole_shares)
	                              : g_array_ref(source->whole_shares);
	rows_build(table);
	timeline_fill(table, source->timeline);
	table->census = source->census;
	g_ptr_array_extend(table->wrappers, source->wrappers, NULL, NULL);
	describe_source(table);
	g_array_append_vals(table->notes, source->notes->data, source->notes->len);
	table_sort(table);
	return table;
}
