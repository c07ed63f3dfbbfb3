// The head and foot of the page, and the comparison of allocators.
#include "analysis/diff.h"
#include "analysis/flame.h"
#include "analysis/pricing.h"
#include "report/diff_text.h"
#include "report/safe_text.h"
#include "report/text.h"
#include "web/page_data.h"

#include <stdlib.h>

#define WARNINGS 20

static json_t *heap_of(const char *title, const struct figures *figures)
{
	int64_t object_headers = figures_object_header_bytes(figures);
	return json_pack("{sb so sI s[{ss sI} {ss sI} {ss sI} {ss sI}]}", "typed",
	                 figures->typed_bytes != 0, "title", page_text(title), "footprint",
	                 (json_int_t)figures->footprint_bytes, "parts", "kind", "data", "bytes",
	                 (json_int_t)(figures->footprint_bytes - weight_of(figures, WEIGHT_WASTE)),
	                 "kind", "padding", "bytes", (json_int_t)figures->padding_bytes, "kind",
	                 "rounding", "bytes", (json_int_t)figures->slack_bytes, "kind", "headers",
	                 "bytes", (json_int_t)(figures->overhead_bytes + object_headers));
}

// Frees the value, and takes the note.
static void add_tile(json_t *document, const char *title, char *value, json_t *note)
{
	json_array_append_new(
	        json_object_get(document, "tiles"),
	        json_pack("{ss ss so}", "title", title, "value", value, "note", note));
	g_free(value);
}

static void add_basics(json_t *document, const struct table *table, const char *headline)
{
	const struct process *first = table->processes->len ? table->processes->pdata[0] : NULL;
	json_t *warnings = json_array();
	if (!table->complete)
		json_array_append_new(warnings,
		                      json_string("INCOMPLETE: some blocks were not recorded."));
	for (uint32_t i = 0; i < MIN(table->warnings->len, WARNINGS); i++)
		json_array_append_new(warnings,
		                      page_printf("Note: %s.", (char *)table->warnings->pdata[i]));
	if (table->census.cycles_folded && table->query.by != BY_STACK)
		json_array_append_new(warnings, page_printf("Note: %s.", CYCLES_FOLDED_NOTE));
	json_object_update_new(
	        document,
	        json_pack("{so so so so s[] s[s]}", "program",
	                  page_text(first ? first->program : ""), "command",
	                  page_text(first && table->processes->len == 1 ? first->command : ""),
	                  "headline", page_text(headline), "warnings", warnings, "tiles", "notes",
	                  "Made by heapslack " PACKAGE_VERSION
	                  ", with d3-hierarchy (Mike Bostock, BSD-3-Clause)."));
}

// The notes under the text report, each on one line.
static void add_notes(json_t *document, const struct table *table)
{
	char *text = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);
	text_print_notes(stream, &(struct report){.table = table});
	fclose(stream);
	g_auto(GStrv) notes = g_regex_split_simple("\n(?! )", text, 0, 0);
	json_t *list = json_array();
	for (char **note = notes; *note; note++)
		if (**note)
			json_array_append_new(list, page_text(g_strdelimit(*note, "\n", ' ')));
	json_array_extend(list, json_object_get(document, "notes"));
	json_object_set_new(document, "notes", list);
	free(text);
}

static double percent_of(int64_t part, const struct figures *totals)
{
	return 100.0 * (double)part / (double)MAX(totals->footprint_bytes, 1);
}

static void add_saving_tile(json_t *document, const struct table *sites)
{
	int64_t savings[2] = {0}; // sure, and at most
	for (uint32_t i = 0; i < sites->rows->len; i++) {
		const struct advice *advice = &g_array_index(sites->rows, struct row, i).advice;
		savings[advice->upper_bound] += advice->saving_bytes;
	}
	g_autofree char *more = bytes_text(savings[true]);
	add_tile(document, "The changes save", bytes_text(savings[false]),
	         savings[true] ? page_printf("and perhaps up to %s more", more)
	                       : page_printf("%.1f%% of the footprint",
	                                     percent_of(savings[false], &sites->totals)));
}

void page_add_overview(json_t *document, const struct page *page)
{
	const struct table *table = page->tables[BY_SITE];
	const struct figures *totals = &table->totals;
	g_auto(GStrv) headline = text_headline(table);
	add_basics(document, table, headline[0]);
	add_notes(document, table);
	int64_t waste = weight_of(totals, WEIGHT_WASTE);
	add_tile(document, "Paid for, never used", bytes_text(waste),
	         page_printf("%.1f%% of the footprint", percent_of(waste, totals)));
	add_saving_tile(document, table);
	add_tile(document, "In 16-byte classes", bytes_text(totals->slack16_bytes),
	         json_string("of rounding, on any allocator"));
	add_tile(document, "Known type",
	         g_strdup_printf("%.0f%%", percent_of(totals->typed_bytes, totals)),
	         json_string("of the footprint"));
	json_object_set_new(document, "heap", heap_of(table->allocator, totals));
}

void page_add_diff_overview(json_t *document, const struct page *page)
{
	const struct report *report = page->report;
	const struct figures *change = &report->table->totals;
	g_autofree char *headline = diff_headline(report);
	add_basics(document, report->table, headline);
	struct savings savings = diff_savings(report->table);
	add_tile(document, "Footprint", signed_bytes_text(change->footprint_bytes),
	         json_string("after less before"));
	add_tile(document, "Paid for, never used",
	         signed_bytes_text(weight_of(change, WEIGHT_WASTE)),
	         json_string("padding, rounding and headers"));
	add_tile(document, savings.upper_bound ? "Saving predicted, at most" : "Saving predicted",
	         bytes_text(savings.predicted_bytes),
	         json_string("where advice seems to have been followed"));
	add_tile(document, "Saving obtained", bytes_text(savings.obtained_bytes),
	         json_string(savings.moved_bytes ? "in those rows, less what moved to others"
	                                         : "in those rows"));
	json_object_set_new(document, "compared",
	                    json_pack("[oo]", heap_of("Before", &report->before->totals),
	                              heap_of("After", &report->after->totals)));
}

void page_add_allocators(json_t *document, const struct page *page)
{
	const struct table *table = page->report->table;
	struct model_totals totals = pricing_model_totals(table);
	json_t *heaps = json_array();
	for (size_t i = 0; i <= ALLOCATOR_MODEL_COUNT; i++) {
		const struct allocator_model *model = i ? &allocator_models[i - 1] : NULL;
		json_t *heap = model ? heap_of(model->name, &totals.modelled[i - 1])
		                     : heap_of("as recorded", &totals.recorded);
		json_object_set_new(heap, "note",
		                    json_string(model ? model->version : "not a model"));
		json_object_set_new(heap, "current", json_boolean(model == table->query.model));
		json_array_append_new(heaps, heap);
	}
	json_object_set_new(document, "allocators", heaps);
}
