// The page's tables and its ranked advice.
#include "analysis/grouping.h"
#include "analysis/ranking.h"
#include "base/order.h"
#include "report/diff_columns.h"
#include "report/row_label.h"
#include "web/page_data.h"

static struct cell object_headers(const struct row *row)
{
	return (struct cell){.known = true, .number = figures_object_header_bytes(&row->figures)};
}

// With this, the columns add up to the parts of the overview.
static const struct column object_header_column = COLUMN(
        "object_header_bytes", "Object headers", BYTES, object_headers,
        .meaning = "The Objective-C runtime's hidden headers, which are part of the request");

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
	if (!page->report->before && table->query.by != BY_MODULE && table->query.by != BY_MAPPING)
		choose(chosen, "saving_bytes");
	bool of_objects = table->query.by == BY_CLASS && !page->report->before;
	for (size_t i = 0; of_objects && i < CLASS_COLUMN_COUNT; i++)
		g_ptr_array_add(chosen, (void *)&class_columns[i]);
	if (table->query.by == BY_TYPE || (table->query.by == BY_CLASS && !of_objects))
		choose(chosen, "instance_size");
	choose(chosen, "blocks");
	if (table->query.view == VIEW_TOTAL)
		choose(chosen, "short_lived_blocks");
	choose(chosen, "footprint_bytes");
	if (table->query.by == BY_OWNER && !page->report->before)
		choose(chosen, "retained_bytes");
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
	for (size_t i = 0; !of_objects && i < FIGURE_COLUMNS; i++) {
		if (columns[i].in_tables && columns[i].cell(&totals).known)
			g_ptr_array_add(chosen, (void *)&columns[i]);
		if (&columns[i] == column_named("overhead_bytes") && object_headers(&totals).number)
			g_ptr_array_add(chosen, (void *)&object_header_column);
	}
	if (table->query.sort &&
	    !g_ptr_array_find(chosen, column_named(table->query.sort->column), NULL) &&
	    !g_str_equal(table->query.sort->column, "saving_bytes"))
		choose(chosen, table->query.sort->column);
	return chosen;
}

static json_t *label(const struct table *table, const struct column *column, const struct row *row)
{
	g_autofree char *text = row_label(table, column, row);
	return page_text(text);
}

static json_t *row_item(const struct table *table, const GPtrArray *chosen, const struct row *row)
{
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
	return json_pack("{sI so so so so}", "number", page_row_number(table, row), "values",
	                 values, "cells", cells, "advice",
	                 label(table, column_named("advice"), row), "place",
	                 page_text(row->frame && row->frame->file ? row->frame->file
	                           : row->module                  ? row->module->name
	                                                          : ""));
}

static json_t *heading(const struct page *page, const struct table *table,
                       const struct column *column)
{
	static const char *const kinds[] = {[COLUMN_COUNT] = "count",
	                                    [COLUMN_BYTES] = "bytes",
	                                    [COLUMN_NUMBER] = "count",
	                                    [COLUMN_TEXT] = "text"};
	bool adds_up = column == &object_header_column || column == column_named("waste_bytes");
	for (size_t i = 0; i < FIGURE_COLUMNS; i++)
		adds_up |= column == &columns[i];
	bool is_change = adds_up && page->report->before;
	const char *title =
	        column == column_named("overhead_bytes") ? "Malloc headers" : column->title;
	struct cell sum =
	        adds_up ? column->cell(&(struct row){.figures = table->totals}) : (struct cell){0};
	json_t *total = sum.known ? json_integer(sum.number) : NULL;
	return json_pack("{ss so ss ss* sb so*}", "key", column->key, "title",
	                 page_printf("%s%s", title, is_change ? " change" : ""), "kind",
	                 kinds[column->kind], "meaning", column->meaning, "isChange", is_change,
	                 "total", total);
}

static json_t *table_item(const struct page *page, const struct table *table)
{
	g_autoptr(GPtrArray) chosen = choose_columns(page, table);
	json_t *headings = json_array();
	for (uint32_t i = 0; i < chosen->len; i++)
		json_array_append_new(headings, heading(page, table, chosen->pdata[i]));
	struct folded_rows folded;
	g_autoptr(GPtrArray) rows = page_rows(page, table, &folded);
	json_t *items = json_array();
	for (guint i = 0; i < rows->len; i++)
		json_array_append_new(items, row_item(table, chosen, rows->pdata[i]));
	page_add_row_details(items, page, table, rows);
	const struct grouping_rule *rule = &groupings[table->query.by];
	return json_pack("{ss ss so so s{sI sI}}", "name", rule->name, "title", rule->title,
	                 "columns", headings, "rows", items, "folded", "rows",
	                 (json_int_t)folded.count, "largest", (json_int_t)folded.largest_bytes);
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
	g_autoptr(GPtrArray) rows = page_rows(page, table, &(struct folded_rows){0});
	g_autoptr(GPtrArray) advised = g_ptr_array_new();
	for (guint i = 0; i < rows->len; i++)
		if (advice_first(&((struct row *)rows->pdata[i])->advice))
			g_ptr_array_add(advised, rows->pdata[i]);
	g_ptr_array_sort(advised, compare_savings);
	json_t *list = json_array();
	for (uint32_t i = 0; i < advised->len; i++) {
		const struct row *row = advised->pdata[i];
		json_array_append_new(
		        list, json_pack("{ss sI sI ss so sI}", "explanation",
		                        advice_first(&row->advice)->kind->explanation, "row",
		                        page_row_number(table, row), "saving",
		                        (json_int_t)row->advice.saving_bytes, "certainty",
		                        certainty_names[row->advice.certainty], "type",
		                        row->type_name ? label(table, column_named("type"), row)
		                                       : page_text(NULL),
		                        "blocks", (json_int_t)row->figures.blocks));
	}
	json_object_set_new(document, "advice", list);
}
