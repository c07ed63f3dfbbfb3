// The parts of the document that the page draws. page/data.js describes their fields.
#pragma once

#include "analysis/summary.h"
#include "report/report.h"

#include <jansson.h>

struct flame;

struct page {
	const struct report *report;
	const struct table *tables[GROUPING_COUNT]; // NULL for those not shown
	struct summary summary;
	const struct flame *flame;
	size_t thrift;              // divides every limit; doubled until the page is small enough
	GHashTable *layout_numbers; // struct type -> its place among the layouts, from 1
};

static inline size_t page_limit(const struct page *page, size_t limit, size_t available)
{
	return MIN(MAX(limit / page->thrift, 1), available);
}

// Safe text of bounded length, or null.
json_t *page_text(const char *text);
json_t *page_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
// A sentence for each.
json_t *page_findings(struct findings findings);
// How many of a table's rows the page holds.
size_t page_row_count(const struct page *page, const struct table *table);

// Each adds its fields to the document. The layouts come before the tables, which refer to them.
void page_add_overview(json_t *document, const struct page *page);
void page_add_mapping_overview(json_t *document, const struct page *page);
void page_add_diff_overview(json_t *document, const struct page *page);
void page_add_layouts(json_t *document, const struct page *page);
void page_add_tables(json_t *document, const struct page *page);
void page_add_advice(json_t *document, const struct page *page);
void page_add_flame(json_t *document, const struct page *page);
void page_add_staircases(json_t *document, const struct page *page);
void page_add_allocators(json_t *document, const struct page *page);
void page_add_timeline(json_t *document, const struct page *page);
