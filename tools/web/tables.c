// The page's tables and its ranked advice.
#include "analysis/breakdown.h"
#include "analysis/diff.h"
#include "analysis/grouping.h"
#include "analysis/ranking.h"
#include "base/order.h"
#include "report/diff_columns.h"
#include "report/row_label.h"
#include "report/text.h"
#include "web/page_data.h"

#define ROWS 2000
#define MOST_ROWS 20000
#define ROWS_WITH_STACKS 150
#define STACKS_PER_ROW 3
#define FRAMES_PER_STACK 40

// In a diff, the rows that changed, which come first.
static size_t rows_of_interest(const struct page *page, const struct table *table)
{
	size_t count = table->rows->len;
	while (page->report->before && count &&
	       !diff_row_changed(&g_array_index(table->rows, struct row, count - 1)))
		count--;
	return count;
}

size_t page_row_count(const struct page *page, const struct table *table)
{
	return page_limit(page, MIN(page->report->top ?: ROWS, MOST_ROWS),
	                  rows_of_interest(page, table));
}

static void choose(GPtrArray *chosen, const char *key)
{
	g_ptr_array_add(chosen, (void *)column_named(key));
}

static GPtrArray *choose_columns(const struct page *page, const struct table *table)
{
	GPtrArray *chosen = g_ptr_array_new();
	g_ptr_array_add(chosen, (void *)row_subject_column(table));
	const struct table *source = page->report->after ?: table;
	if ((table->query.by == BY_SITE || table->query.by == BY_STACK) &&
	    source->totals.typed_bytes)
		choose(chosen, "type");
	bool of_objects = table->query.by == BY_CLASS && !page->report->before;
	for (size_t i = 0; of_objects && i < CLASS_COLUMN_COUNT; i++)
		g_ptr_array_add(chosen, (void *)&class_columns[i]);
	if (table->query.by == BY_TYPE || (table->query.by == BY_CLASS && !of_objects))
		choose(chosen, "instance_size");
	choose(chosen, "blocks");
	if (table->query.view == VIEW_TOTAL)
		choose(chosen, "short_lived_blocks");
	choose(chosen, "footprint_bytes");
	if (table->sampling_variance > 0)
		choose(chosen, "sampling_error_bytes");
	if (page->report->before) {
		static const int shown[] = {DIFF_PREDICTED, DIFF_OBTAINED, DIFF_BEFORE, DIFF_AFTER,
		                            DIFF_STATUS};
		for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
			g_ptr_array_add(chosen, (void *)&diff_columns[shown[i]]);
		return chosen;
	}
	if (table->query.by == BY_MAPPING) {
		choose(chosen, "requested_bytes");
		return chosen;
	}
	const struct row totals = {.figures = table->totals};
	if (of_objects)
		choose(chosen, "waste_bytes");
	for (size_t i = 0; !of_objects && i < FIGURE_COLUMNS; i++)
		if (columns[i].in_tables && columns[i].cell(&totals).known)
			g_ptr_array_add(chosen, (void *)&columns[i]);
	if (table->query.sort &&
	    !g_ptr_array_find(chosen, column_named(table->query.sort->column), NULL) &&
	    !g_str_equal(table->query.sort->column, "saving_bytes"))
		choose(chosen, table->query.sort->column);
	if (table->query.by != BY_MODULE)
		choose(chosen, "saving_bytes");
	return chosen;
}

static json_t *label(const struct table *table, const struct column *column, const struct row *row)
{
	g_autofree char *text = row_label(table, column, row);
	return page_text(text);
}

static json_t *stack_frames(const struct table *table, struct call call)
{
	json_t *frames = json_array();
	int folded = 0;
	for (; !call_is_root(call); call = call_caller(table->profile, call)) {
		g_autofree char *text =
		        json_array_size(frames) < FRAMES_PER_STACK ? text_call(table, call) : NULL;
		if (text)
			json_array_append_new(frames, page_text(text));
		folded += !text;
	}
	if (folded)
		json_array_append_new(frames, page_printf("(%d outer frames folded)", folded));
	if (call.stack == STACK_CUT || !json_array_size(frames))
		json_array_append_new(frames, page_text(table_call_name(table, call)));
	return frames;
}

static void add_stacks(json_t *item, const struct table *table, const struct row *row)
{
	struct portions stacks = breakdown_portions(table, row, PORTION_STACK);
	json_t *list = json_array();
	for (uint32_t i = 0; i < MIN(stacks.count, STACKS_PER_ROW); i++) {
		const struct portion *stack = &stacks.heaviest[i];
		json_array_append_new(
		        list, json_pack("{sI so}", "footprint",
		                        (json_int_t)stack->figures.footprint_bytes, "frames",
		                        stack_frames(table, table_site(table, stack->example))));
	}
	json_object_set_new(item, "stacks", list);
	json_object_set_new(item, "stackCount", json_integer(stacks.count));
}

static json_t *row_item(const struct page *page, const struct table *table, const GPtrArray *chosen,
                        size_t index)
{
	const struct row *row = &g_array_index(table->rows, struct row, index);
	json_t *values = json_array();
	json_t *cells = json_array();
	for (uint32_t i = 0; i < chosen->len; i++) {
		const struct column *column = chosen->pdata[i];
		struct cell cell = column->cell(row);
		json_array_append_new(values, cell.known && column->kind != COLUMN_TEXT
		                                      ? json_integer(cell.number)
		                                      : json_null());
		json_array_append_new(cells, label(table, column, row));
	}
	json_t *item = json_pack("{so so so so}", "values", values, "cells", cells, "advice",
	                         label(table, column_named("advice"), row), "place",
	                         page_text(row->frame && row->frame->file ? row->frame->file
	                                   : row->module                  ? row->module->name
	                                                                  : ""));
	if (row->advice.findings.count > 1 && !page->report->before)
		json_object_set_new(item, "findings", page_findings(row->advice.findings));
	size_t layout = GPOINTER_TO_SIZE(
	        g_hash_table_lookup(page->layout_numbers, row->typing ? row->typing->type : NULL));
	if (layout)
		json_object_set_new(item, "layout", json_integer((json_int_t)layout - 1));
	// A module, or all that has no type, is too broad for a few stacks to say anything.
	bool specific = row->function || row->type_name || table->query.by == BY_SIZE;
	if (specific && index < page_limit(page, ROWS_WITH_STACKS, SIZE_MAX)) {
		const struct table *side = NULL;
		struct report owner = *page->report;
		owner.table = table;
		report_row_site(&owner, row, &side);
		add_stacks(item, side, row->after ?: row->before ?: row);
	}
	return item;
}

static json_t *table_item(const struct page *page, const struct table *table)
{
	static const char *const kinds[] = {[COLUMN_COUNT] = "count",
	                                    [COLUMN_BYTES] = "bytes",
	                                    [COLUMN_NUMBER] = "count",
	                                    [COLUMN_TEXT] = "text"};
	g_autoptr(GPtrArray) chosen = choose_columns(page, table);
	json_t *headings = json_array();
	for (uint32_t i = 0; i < chosen->len; i++) {
		const struct column *column = chosen->pdata[i];
		json_array_append_new(headings,
		                      json_pack("{ss ss ss ss*}", "key", column->key, "title",
		                                column->title, "kind", kinds[column->kind],
		                                "meaning", column->meaning));
	}
	json_t *rows = json_array();
	size_t count = page_row_count(page, table);
	size_t all = rows_of_interest(page, table);
	json_int_t folded_bytes = 0;
	for (size_t i = 0; i < all; i++) {
		if (i < count)
			json_array_append_new(rows, row_item(page, table, chosen, i));
		else
			folded_bytes +=
			        g_array_index(table->rows, struct row, i).figures.footprint_bytes;
	}
	return json_pack("{ss so so s{sI sI}}", "title", groupings[table->query.by].title,
	                 "columns", headings, "rows", rows, "folded", "rows",
	                 (json_int_t)(all - count), "footprint", folded_bytes);
}

void page_add_tables(json_t *document, const struct page *page)
{
	json_t *tables = json_array();
	for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
		if (by == page->report->table->query.by)
			json_object_set_new(document, "firstTable",
			                    json_integer((json_int_t)json_array_size(tables)));
		if (page->tables[by])
			json_array_append_new(tables, table_item(page, page->tables[by]));
	}
	json_object_set_new(document, "tables", tables);
}

static int compare_savings(const void *left, const void *right)
{
	return ORDER((*(struct row *const *)right)->advice.saving_bytes,
	             (*(struct row *const *)left)->advice.saving_bytes);
}

void page_add_advice(json_t *document, const struct page *page)
{
	const struct table *table = page->tables[BY_SITE];
	struct row *rows = (struct row *)table->rows->data;
	g_autoptr(GPtrArray) advised = g_ptr_array_new();
	for (size_t i = 0, count = page_row_count(page, table); i < count; i++)
		if (advice_first(&rows[i].advice))
			g_ptr_array_add(advised, &rows[i]);
	g_ptr_array_sort(advised, compare_savings);
	json_t *list = json_array();
	for (uint32_t i = 0; i < advised->len; i++) {
		const struct row *row = advised->pdata[i];
		json_array_append_new(
		        list, json_pack("{ss sI sI ss so sI}", "explanation",
		                        advice_first(&row->advice)->kind->explanation, "row",
		                        (json_int_t)(row - rows), "saving",
		                        (json_int_t)row->advice.saving_bytes, "certainty",
		                        certainty_names[row->advice.certainty], "type",
		                        row->type_name ? label(table, column_named("type"), row)
		                                       : page_text(NULL),
		                        "blocks", (json_int_t)row->figures.blocks));
	}
	json_object_set_new(document, "advice", list);
}
