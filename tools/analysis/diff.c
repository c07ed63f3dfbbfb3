#include "analysis/diff.h"

#include "analysis/credit.h"
#include "analysis/ranking.h"
#include "analysis/row_match.h"
#include "base/side_by_side.h"

#include <stdlib.h>
#include <string.h>

static struct row change_of(const struct row *before, const struct row *after)
{
	struct row change = after ? *after : *before;
	change.figures = after ? after->figures : (struct figures){0};
	change.advice = (struct advice){
	        .saving_bytes = after ? after->advice.saving_bytes : 0,
	        .untouched_bytes = after ? after->advice.untouched_bytes : 0,
	};
	if (before) {
		figures_add(&change.figures, &before->figures, -1);
		change.advice.saving_bytes -= before->advice.saving_bytes;
		change.advice.untouched_bytes -= before->advice.untouched_bytes;
		change.advice.findings = before->advice.findings;
		change.advice.text = before->advice.text;
		change.advice.certainty = before->advice.certainty;
	}
	if (before && after)
		change.sampling_variance += before->sampling_variance;
	change.shares = NULL;
	change.share_count = 0;
	change.before = before;
	change.after = after;
	return change;
}

bool diff_row_changed(const struct row *row)
{
	return memcmp(&row->figures, &(struct figures){0}, COUNTED_FIGURE_BYTES) != 0;
}

// Of rows that are otherwise equal, those that changed at all come first.
static struct rank rank_change(const struct table *after, const struct row *row)
{
	const struct sort_key *key = after->query.sort;
	if (key)
		return (struct rank){diff_row_changed(row) ? llabs(key->value(row)) + 1 : 0,
		                     llabs(row->figures.footprint_bytes)};
	return (struct rank){llabs(row->figures.footprint_bytes),
	                     llabs(row->figures.requested_bytes) * 2 + diff_row_changed(row)};
}

static GArray *change_rows(const struct table *before, const struct table *after)
{
	const struct row *olds = (const struct row *)before->rows->data;
	g_autofree const struct row **matches = row_match(before, after);
	g_autofree bool *matched = g_new0(bool, before->rows->len);
	GArray *rows = g_array_sized_new(false, false, sizeof(struct row), after->rows->len);
	for (uint32_t i = 0; i < after->rows->len; i++) {
		struct row change =
		        change_of(matches[i], &g_array_index(after->rows, struct row, i));
		g_array_append_val(rows, change);
		if (matches[i])
			matched[matches[i] - olds] = true;
	}
	for (uint32_t i = 0; i < before->rows->len; i++) {
		if (matched[i])
			continue;
		struct row change = change_of(&olds[i], NULL);
		g_array_append_val(rows, change);
	}
	rows_sort(rows, rank_change, after);
	return rows;
}

static bool has_note(const struct table *table, const struct note *note)
{
	for (size_t i = 0; table_warning(table, i); i++)
		if (g_str_equal(table_warning(table, i)->text, note->text))
			return true;
	return false;
}

static void gather_warnings(struct diff *diff)
{
	struct table *changes = &diff->changes;
	const struct table *sides[] = {diff->before, diff->after};
	changes->notes = g_array_new(false, false, sizeof(struct note));
	for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
		const struct note *note = NULL;
		for (size_t i = 0; (note = table_warning(sides[side], i)); i++) {
			if (!has_note(sides[!side], note))
				table_add_note(changes, note->level, note->kind, "%s: %s",
				               side ? "after" : "before", note->text);
			else if (side)
				table_add_note(changes, note->level, note->kind, "%s", note->text);
		}
	}
	if (!g_str_equal(diff->before->allocator, diff->after->allocator))
		table_add_note(changes, NOTE_WARNING, "allocator_changed",
		               "the allocator changed from %s to %s; --allocator compares "
		               "both under one model",
		               diff->before->allocator, diff->after->allocator);
}

static bool has_wrapper(const struct table *table, const char *name)
{
	return g_ptr_array_find_with_equal_func(table->wrappers, name, g_str_equal, NULL);
}

// The table's own --fold names, and its sites that are wrappers in the other; NULL if there are
// none.
static char **missing_folds(const struct table *table, const struct table *other)
{
	g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
	for (uint32_t i = 0; other->wrappers->len && i < table->rows->len; i++) {
		const char *function = g_array_index(table->rows, struct row, i).function;
		if (function)
			g_hash_table_add(functions, (char *)function);
	}
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	bool any = false;
	for (uint32_t i = 0; i < other->wrappers->len; i++) {
		const char *name = other->wrappers->pdata[i];
		if (g_hash_table_contains(functions, name) && !has_wrapper(table, name)) {
			g_strv_builder_add(names, name);
			any = true;
		}
	}
	if (table->query.fold)
		g_strv_builder_addv(names, (const char **)table->query.fold);
	return any ? g_strv_builder_end(names) : NULL;
}

// Wrappers are told from the call tree, so two runs may disagree on one, and then none of its
// callers would match. A function that is a wrapper on either side is folded on both.
static bool fold_alike(struct diff *diff, table_builder *build, GError **error)
{
	struct table **sides[] = {&diff->before, &diff->after};
	for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
		struct query query = (*sides[side])->query;
		query.fold = diff->folds[side] = missing_folds(*sides[side], *sides[!side]);
		if (!query.fold)
			continue;
		struct table *refolded = build((*sides[side])->profile, &query, error);
		if (!refolded)
			return false;
		table_free(*sides[side]);
		*sides[side] = refolded;
	}
	return true;
}

struct table_job {
	table_builder *build;
	const struct profile *profile;
	const struct query *query;
	struct table **table;
	GError **error;
};

static void *build_table(void *data)
{
	const struct table_job *job = data;
	return *job->table = job->build(job->profile, job->query, job->error);
}

// What was read of one heap alone is no difference.
static void forget_one_sided(struct diff *diff)
{
	if (!diff->before->totals.read_bytes == !diff->after->totals.read_bytes)
		return;
	for (guint i = 0; i <= diff->changes.rows->len; i++) {
		struct figures *figures =
		        i ? &g_array_index(diff->changes.rows, struct row, i - 1).figures
		          : &diff->changes.totals;
		memset((char *)figures + COUNTED_FIGURE_BYTES, 0,
		       sizeof(*figures) - COUNTED_FIGURE_BYTES);
	}
}

struct diff *diff_build(const struct profile *before, const struct profile *after,
                        const struct query *query, table_builder *build, GError **error)
{
	g_autoptr(Diff) diff = g_new0(struct diff, 1);
	g_autoptr(GError) earlier_error = NULL;
	side_by_side(build_table,
	             &(struct table_job){build, before, query, &diff->before, &earlier_error},
	             &(struct table_job){build, after, query, &diff->after, error});
	if (!diff->before) {
		g_clear_error(error);
		g_propagate_prefixed_error(error, g_steal_pointer(&earlier_error),
		                           "the earlier capture: ");
		return NULL;
	}
	if (!diff->after || !fold_alike(diff, build, error)) {
		g_prefix_error(error, "the later capture: ");
		return NULL;
	}
	diff->changes = *diff->after;
	diff->changes.measured &= diff->before->measured;
	diff->changes.complete &= diff->before->complete;
	figures_add(&diff->changes.totals, &diff->before->totals, -1);
	forget_one_sided(diff);
	diff->changes.sampling_variance += diff->before->sampling_variance;
	diff->changes.shares = NULL;
	diff->changes.rows = change_rows(diff->before, diff->after);
	diff->changes.findings = (struct findings){0};
	gather_warnings(diff);
	credit_fill(&diff->changes);
	return g_steal_pointer(&diff);
}

void diff_free(struct diff *diff)
{
	g_clear_pointer(&diff->changes.rows, g_array_unref);
	g_clear_pointer(&diff->changes.notes, g_array_unref);
	g_clear_pointer(&diff->before, table_free);
	g_clear_pointer(&diff->after, table_free);
	g_strfreev(diff->folds[0]);
	g_strfreev(diff->folds[1]);
	g_free(diff);
}
