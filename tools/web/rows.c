// Which rows of a table the page holds, and what each shows when it is opened.
#include "analysis/breakdown.h"
#include "analysis/diff.h"
#include "analysis/inside.h"
#include "base/order.h"
#include "report/show_text.h"
#include "report/text.h"
#include "web/page_data.h"

#include <stdlib.h>

#define ROWS 2000
#define MOST_ROWS 20000
#define ROWS_WITH_STACKS 150
#define ROWS_WITH_TEXT 40
// In the tables that were not asked for, the text of larger rows would take seconds.
#define BUCKETS_WITH_TEXT 10000
#define STACKS_PER_ROW 3

static int64_t row_bytes(const struct table *table, size_t index)
{
	const struct row *row = &g_array_index(table->rows, struct row, index);
	return MAX(ABS(row->figures.footprint_bytes), row->retained_bytes);
}

static int compare_sizes(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)right, *(const int64_t *)left);
}

// At most that many rows are larger than the result.
static int64_t bytes_at_rank(const struct table *table, size_t rank)
{
	if (rank >= table->rows->len)
		return -1;
	g_autofree int64_t *sizes = g_new(int64_t, table->rows->len);
	for (size_t i = 0; i < table->rows->len; i++)
		sizes[i] = row_bytes(table, i);
	qsort(sizes, table->rows->len, sizeof(*sizes), compare_sizes);
	return sizes[rank];
}

GPtrArray *page_rows(const struct page *page, const struct table *table, struct folded_rows *folded)
{
	size_t count = page_limit(page, MIN(page->report->top ?: ROWS, MOST_ROWS), SIZE_MAX);
	int64_t small_bytes = page->report->top ? INT64_MAX : bytes_at_rank(table, count / 2);
	GPtrArray *rows = g_ptr_array_new();
	*folded = (struct folded_rows){0};
	for (size_t i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		if (page->report->before && !diff_row_changed(row))
			continue;
		if (i < count || row_bytes(table, i) > small_bytes) {
			g_ptr_array_add(rows, row);
			continue;
		}
		folded->count++;
		folded->largest_bytes = MAX(folded->largest_bytes, row_bytes(table, i));
	}
	return rows;
}

static json_t *stack_frames(const struct page *page, const struct table *table, struct call call)
{
	json_t *frames = json_array();
	for (; !call_is_root(call); call = call_caller(table->profile, call))
		json_array_append_new(frames, page_text_number(page, text_call(table, call)));
	if (call.stack == STACK_CUT || !json_array_size(frames))
		json_array_append_new(frames, page_text_number(page, text_call(table, call)));
	return frames;
}

static void add_stacks(json_t *item, const struct page *page, const struct table *table,
                       const struct row *row)
{
	struct portions stacks = breakdown_portions(table, row, PORTION_STACK);
	json_t *list = json_array();
	for (uint32_t i = 0; i < MIN(stacks.count, STACKS_PER_ROW); i++) {
		const struct portion *stack = &stacks.heaviest[i];
		json_t *frames = stack_frames(page, table, stack->site);
		json_array_append_new(list, json_pack("{sI so}", "footprint",
		                                      (json_int_t)stack->figures.footprint_bytes,
		                                      "frames", frames));
	}
	json_object_set_new(item, "stacks", list);
	json_object_set_new(item, "stackCount", json_integer(stacks.count));
}

static void add_details(json_t *item, const struct page *page, const struct table *table,
                        const struct row *row, size_t rank)
{
	bool is_diff = page->report->before != NULL;
	if (row->advice.findings.count > 1 && !is_diff)
		json_object_set_new(item, "findings", page_findings(row->advice.findings));
	size_t layout = GPOINTER_TO_SIZE(g_hash_table_lookup(page->layout_numbers, row_type(row))
	                                         ?: g_hash_table_lookup(page->layout_numbers, row));
	if (layout)
		json_object_set_new(item, "layout", json_integer((json_int_t)layout - 1));
	// A module, or all that has no type, is too broad for a few stacks to say anything.
	if (!row->function && !row->type_name && table->query.by != BY_SIZE &&
	    table->query.by != BY_OWNER)
		return;
	if (rank < page_limit(page, ROWS_WITH_STACKS, SIZE_MAX) && (is_diff || row->share_count)) {
		const struct table *side = NULL;
		struct report owner = *page->report;
		owner.table = table;
		report_row_site(&owner, row, &side);
		add_stacks(item, page, side, row->after ?: row->before ?: row);
	}
	bool is_costly = table != page->report->table && row_bucket_count(row) > BUCKETS_WITH_TEXT;
	if (rank < page_limit(page, ROWS_WITH_TEXT, SIZE_MAX) && !is_diff && !is_costly) {
		struct page_printer printer;
		show_print_row(page_printer_open(&printer), table, row);
		json_object_set_new(item, "shown", page_printer_close(&printer));
	}
}

static int compare_rows(const void *left, const void *right, void *table)
{
	const struct row *first = (const void *)((const struct table *)table)->rows->data;
	return ORDER(row_bytes(table, *(struct row *const *)right - first),
	             row_bytes(table, *(struct row *const *)left - first));
}

// Summed processes may disagree on what holds what, so a parent that closes a circle is left out.
static void add_parents(json_t *items, const struct table *table, const GPtrArray *rows)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < rows->len; i++)
		g_hash_table_insert(by_name, (char *)((struct row *)rows->pdata[i])->owner,
		                    rows->pdata[i]);
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];
		const struct reading *reading =
		        inside_of(row->shares[0], table->query.view).reading;
		const struct owner *owner = inside_owner(row->shares[0], table->query.view);
		const struct row *parent = NULL;
		while (!parent && owner && (owner = inside_parent(reading, owner)))
			parent = g_hash_table_lookup(by_name, owner->name);
		const struct row *above = parent;
		while (above && above != row)
			above = g_hash_table_lookup(parents, above);
		if (!parent || above)
			continue;
		g_hash_table_insert(parents, (void *)row, (void *)parent);
		json_object_set_new(json_array_get(items, i), "parent",
		                    json_integer(page_row_number(table, parent)));
	}
}

void page_add_row_details(json_t *items, const struct page *page, const struct table *table,
                          const GPtrArray *rows)
{
	g_autoptr(GPtrArray) by_size = g_ptr_array_copy((GPtrArray *)rows, NULL, NULL);
	g_ptr_array_sort_with_data(by_size, compare_rows, (void *)table);
	g_autoptr(GHashTable) size_ranks = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < by_size->len; i++)
		g_hash_table_insert(size_ranks, by_size->pdata[i], GSIZE_TO_POINTER(i));
	// The largest rows are as likely to be opened as the first.
	for (size_t i = 0; i < rows->len; i++) {
		size_t by_bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(size_ranks, rows->pdata[i]));
		add_details(json_array_get(items, i), page, table, rows->pdata[i],
		            MIN(i, by_bytes));
	}
	if (table->query.by == BY_OWNER && !page->report->before)
		add_parents(items, table, rows);
}
