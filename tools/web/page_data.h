// The parts of the document that the page draws. page/data.js describes their fields.
#pragma once

#include "analysis/summary.h"
#include "report/report.h"

#include <jansson.h>

struct flame;

struct page {
	const struct report *report;
	const struct table *tables[GROUPING_COUNT]; // NULL for those not shown
	const struct flame *flame;
	size_t thrift;              // divides every limit; doubled until the page is small enough
	GHashTable *layout_numbers; // struct type, or untyped row -> its layout's place, from 1
	json_t *texts;              // see page_text_number()
	GHashTable *text_numbers;
};

static inline size_t page_limit(const struct page *page, size_t limit, size_t available)
{
	return MIN(MAX(limit / page->thrift, 1), available);
}

// Safe text of bounded length, or null.
json_t *page_text(const char *text);
json_t *page_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Takes a text that may be needed often. Returns its index in the document's texts.
json_t *page_text_number(const struct page *page, char *text);
// A sentence for each.
json_t *page_findings(struct findings findings);

// Gathers what is printed for a terminal.
struct page_printer {
	FILE *stream;
	char *text;
	size_t length;
};

FILE *page_printer_open(struct page_printer *printer);
json_t *page_printer_close(struct page_printer *printer);

struct folded_rows {
	size_t count;
	int64_t largest_bytes;
};

// const struct row: the first rows, and the largest of the others. In a diff, those that changed.
GPtrArray *page_rows(const struct page *page, const struct table *table,
                     struct folded_rows *folded);
// Adds what an opened row shows to the item of each of those rows.
void page_add_row_details(json_t *items, const struct page *page, const struct table *table,
                          const GPtrArray *rows);

static inline json_int_t page_row_number(const struct table *table, const struct row *row)
{
	return row - (const struct row *)table->rows->data + 1;
}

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
