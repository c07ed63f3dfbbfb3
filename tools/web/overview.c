// The head and foot of the page, and the comparison of allocators.
#include "analysis/credit.h"
#include "analysis/model_totals.h"
#include "analysis/resident.h"
#include "report/diff_text.h"
#include "report/safe_text.h"
#include "report/text.h"
#include "web/page_data.h"

#define MOST_NOTES 20

static json_t *heap_of(const char *title, const struct figures *figures)
{
	struct split split = figures_split(figures);
	json_t *parts = json_array();
	for (const struct split_part *part = split.parts; part < split.parts + split.count; part++)
		json_array_append_new(parts,
		                      json_pack("{ss ss sI sb}", "name", part->name, "meaning",
		                                part->meaning, "bytes", (json_int_t)part->bytes,
		                                "known", part->known));
	return json_pack("{so sI so}", "title", page_text(title), "footprint",
	                 (json_int_t)figures->footprint_bytes, "parts", parts);
}

static void add_account(json_t *accounts, struct moment moment)
{
	static const char *const meanings[ACCOUNT_PARTS] = {
	        [RESIDENT_LIVE] = "blocks, as far as they are in RAM",
	        [RESIDENT_RELEASABLE] = "free, in pages that the allocator could give back",
	        [RESIDENT_PINNED] = "free but kept by live blocks, and allocator tables",
	        [RESIDENT_MAPPED] = "the program's own mappings",
	        [RESIDENT_STACK] = "of the threads",
	        [RESIDENT_FILE] = "code and mapped files",
	        [RESIDENT_GLOBAL] = "static data",
	        [RESIDENT_OTHER] = "all the rest",
	};
	const struct account *account = &moment.account;
	if (!account_rss_bytes(account))
		return;
	json_t *parts = json_array();
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++) {
		bool is_unsplit = part == RESIDENT_OTHER && !account->knows_blocks;
		if (account->bytes[part])
			json_array_append_new(
			        parts, json_pack("{ss ss sI sb}", "name",
			                         is_unsplit ? "heaps and mappings"
			                                    : account_part_names[part].word,
			                         "meaning", meanings[part], "bytes",
			                         (json_int_t)account->bytes[part], "known", true));
	}
	json_array_append_new(accounts,
	                      json_pack("{so sI so}", "title", page_printf("RSS %s", moment.phrase),
	                                "footprint", (json_int_t)account_rss_bytes(account),
	                                "parts", parts));
}

static void add_printed(json_t *document, const struct report *report)
{
	struct page_printer printer;
	report_write_text(page_printer_open(&printer), &(struct report){.table = report->table},
	                  NULL);
	json_object_set_new(document, "printed", page_printer_close(&printer));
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
	json_t *remarks = json_array();
	for (guint i = 0; i < table->notes->len; i++) {
		const struct note *note = &g_array_index(table->notes, struct note, i);
		json_t *list = note->level == NOTE_REMARK ? remarks : warnings;
		g_autofree char *text = text_note(note);
		if (json_array_size(list) < MOST_NOTES)
			json_array_append_new(list, page_text(text));
	}
	json_object_set_new(document, "credit",
	                    json_string("Made by heapslack " PACKAGE_VERSION
	                                ", with d3-hierarchy (Mike Bostock, BSD-3-Clause)."));
	json_object_update_new(
	        document,
	        json_pack("{so so so so s[] so so}", "program",
	                  page_text(first ? first->program : ""), "command",
	                  page_text(first && table->processes->len == 1 ? first->command : ""),
	                  "headline", page_text(headline), "warnings", warnings, "tiles", "notes",
	                  remarks, "findings", page_findings(table->findings)));
}

static void add_saving_tile(json_t *document, const struct table *sites)
{
	struct summary summary = summary_of(sites);
	const int64_t *savings = summary.saving_bytes;
	g_autofree char *more = bytes_text(savings[CERTAINTY_AT_MOST]);
	if (savings[CERTAINTY_OBSERVED] && !savings[CERTAINTY_CERTAIN]) {
		add_tile(document, "The changes save", bytes_text(savings[CERTAINTY_OBSERVED]),
		         savings[CERTAINTY_AT_MOST]
		                 ? page_printf("on this run's data, and at most %s more", more)
		                 : json_string("on this run's data"));
		return;
	}
	add_tile(document, "The changes save", bytes_text(savings[CERTAINTY_CERTAIN]),
	         savings[CERTAINTY_AT_MOST]
	                 ? page_printf("and at most %s more", more)
	                 : page_printf("%.1f%% of the footprint",
	                               percent_of(savings[CERTAINTY_CERTAIN],
	                                          sites->totals.footprint_bytes)));
	if (savings[CERTAINTY_OBSERVED])
		add_tile(document, "On this run's data", bytes_text(savings[CERTAINTY_OBSERVED]),
		         json_string("more can be saved"));
}

void page_add_overview(json_t *document, const struct page *page)
{
	const struct table *table = page->tables[BY_SITE];
	const struct figures *totals = &table->totals;
	g_auto(GStrv) headline = text_headline(table);
	add_basics(document, page->report->table, headline[0]);
	int64_t waste = figures_waste_bytes(totals);
	add_tile(
	        document, totals->unsized_bytes ? "Known waste" : "Waste", bytes_text(waste),
	        page_printf("%.1f%% of the footprint", percent_of(waste, totals->footprint_bytes)));
	add_saving_tile(document, table);
	if (!totals->unsized_bytes)
		add_tile(document, "In 16-byte classes", bytes_text(totals->slack16_bytes),
		         json_string("of rounding, on any allocator"));
	add_tile(
	        document, "Known type",
	        g_strdup_printf("%.0f%%", percent_of(totals->typed_bytes, totals->footprint_bytes)),
	        json_string("of the footprint"));
	json_object_set_new(document, "heap", heap_of("The blocks' footprint", totals));
	json_t *accounts = json_array();
	if (!table->query.model && !table->query.filter) {
		add_account(accounts, resident_at_view(table));
		add_account(accounts, resident_highest(table));
	}
	json_object_set_new(document, "accounts", accounts);
	add_printed(document, page->report);
}

void page_add_mapping_overview(json_t *document, const struct page *page)
{
	const struct table *table = page->report->table;
	g_auto(GStrv) headline = text_headline(table);
	add_basics(document, table, headline[0]);
	add_printed(document, page->report);
}

void page_add_diff_overview(json_t *document, const struct page *page)
{
	const struct report *report = page->report;
	const struct figures *change = &report->table->totals;
	g_autofree char *headline = diff_headline(report);
	add_basics(document, report->table, headline);
	struct savings savings = credit_savings(report->table);
	add_tile(document, "Footprint", signed_bytes_text(change->footprint_bytes),
	         json_string("after less before"));
	add_tile(document, "Waste", signed_bytes_text(figures_waste_bytes(change)),
	         json_string("padding, rounding and headers"));
	add_tile(document, savings.upper_bound ? "Saving predicted, at most" : "Saving predicted",
	         bytes_text(savings.predicted_bytes), json_string("where advice was followed"));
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
	if (table->totals.unsized_bytes)
		return;
	struct model_totals totals = model_totals_of(table);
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
