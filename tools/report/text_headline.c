#include "advice/advised_table.h"
#include "analysis/model_totals.h"
#include "analysis/resident.h"
#include "report/mappings_text.h"
#include "report/safe_text.h"
#include "report/text.h"

#include <string.h>

#define COMMAND_WIDTH 24
// Another allocator is worth a line if it saves both of these.
#define NEWS_PART 10
#define MIN_NEWS_BYTES 1000000

static void append_bytes(GString *line, const char *before, int64_t bytes)
{
	g_autofree char *text = bytes_text(bytes);
	g_string_append_printf(line, "%s%s", before, text);
}

static void append_subject(GString *line, const struct table *table)
{
	guint images = 0;
	const char *program = NULL;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		images += MAX(process->summed->len, 1);
		program = !i || program == process->program ? process->program : "all";
	}
	g_autofree char *name = safe_text_fit(program ?: "no process", COMMAND_WIDTH);
	g_string_append(line, name);
	if (images > 1)
		g_string_append_printf(line, " (%u processes added up)", images);
	else if (images && table->profile->processes->len > 1)
		g_string_append_printf(line, " (pid %u)",
		                       ((struct process *)table->processes->pdata[0])->pid);
	if (table->query.filter)
		g_string_append_printf(line, ", only '%s'", table->query.filter);
}

static void append_allocator(GString *line, const struct table *table)
{
	if (table->query.model) {
		const char *version = table->query.model->version;
		if (g_str_has_prefix(version, table->allocator))
			g_string_append_printf(line, ", modelled on %s", version);
		else
			g_string_append_printf(line, ", modelled on %s (%s)", table->allocator,
			                       version);
		return;
	}
	g_string_append_printf(line, ", %s", table->allocator);
	if (table->processes->len == 1) {
		const char *version =
		        ((struct process *)table->processes->pdata[0])->allocator_version;
		// Some allocators append a commit's hash.
		if (*version)
			g_string_append_printf(line, " %.*s", (int)strcspn(version, "-"), version);
	}
}

static char *heap_line(const struct table *table, const struct summary *summary)
{
	static const char *const openings[] = {": peak heap ", ": still live at exit ",
	                                       ": allocated over the run "};
	GString *line = g_string_new(NULL);
	append_subject(line, table);
	if (table->query.by == BY_MAPPING) {
		g_autofree char *mapped = mappings_text_summary(table, &table->totals);
		g_string_append_printf(line, ": mapped by the program itself, %s", mapped);
		return g_string_free(line, false);
	}
	if (table->is_walked && !table->complete && !table->totals.blocks && !table->query.filter) {
		append_allocator(g_string_append(line, ": heap unknown"), table);
		return g_string_free(line, false);
	}
	append_bytes(line, table_is_now(table) ? ": heap now " : openings[table->query.view],
	             table->totals.footprint_bytes);
	if (table->sampling_variance > 0)
		append_bytes(line, " +/- ", sampling_error_bytes(table->sampling_variance));
	g_autofree char *blocks = count_text(table->totals.blocks);
	g_string_append_printf(line, " in %s block%s", blocks,
	                       table->totals.blocks == 1 ? "" : "s");
	append_allocator(line, table);
	if (table->query.view == VIEW_PEAK && summary->max_rss_bytes && !table->query.model) {
		g_autofree char *rss = bytes_text(summary->max_rss_bytes);
		double share = percent_of(table->totals.footprint_bytes, summary->max_rss_bytes);
		if (share > 100)
			g_string_append_printf(line, " (max RSS %s: %s is never touched)", rss,
			                       share > 200 ? "much" : "some");
		else
			g_string_append_printf(line, " (%.0f%% of max RSS %s)", share, rss);
	}
	return g_string_free(line, false);
}

static char *split_line(const struct table *table)
{
	struct split split = figures_split(&table->totals);
	GString *line = g_string_new(NULL);
	for (const struct split_part *part = split.parts; part < split.parts + split.count;
	     part++) {
		g_string_append_printf(line, "%s%s", line->len ? " | " : "", part->name);
		if (part->known)
			append_bytes(line, " ", part->bytes);
		else
			g_string_append(line, " unknown");
		if (part->bytes)
			g_string_append_printf(
			        line, " %.0f%%",
			        percent_of(part->bytes, table->totals.footprint_bytes));
	}
	return g_string_free(line, false);
}

static char *savings_text(const struct summary *summary)
{
	static const char *const phrases[CERTAINTY_COUNT][2] = {
	        {"", ""}, {"", " on this run's data"}, {"at most ", ""}};
	GString *text = g_string_new(NULL);
	for (enum certainty certainty = 0; certainty < CERTAINTY_COUNT; certainty++) {
		if (!summary->saving_bytes[certainty])
			continue;
		bool more = text->len;
		append_bytes(g_string_append(text, more ? ", and " : ""), phrases[certainty][0],
		             summary->saving_bytes[certainty]);
		g_string_append_printf(text, "%s%s", more ? " more" : "", phrases[certainty][1]);
	}
	return g_string_free(text, false);
}

static char *facts_line(const struct table *table)
{
	const struct figures *totals = &table->totals;
	GString *line = g_string_new(NULL);
	if (!totals->unsized_bytes) {
		append_bytes(line, "in 16-byte classes: ", totals->slack16_bytes);
		g_string_append(line, " of rounding | ");
	}
	g_string_append_printf(line, "%.0f%% has a known type",
	                       percent_of(totals->typed_bytes, totals->footprint_bytes));
	if (table->query.view == VIEW_TOTAL)
		g_string_append_printf(line, " | %.0f%% of blocks short-lived",
		                       percent_of(totals->short_lived_blocks, totals->blocks));
	return g_string_free(line, false);
}

static char *models_line(const struct table *table)
{
	struct model_totals totals = model_totals_of(table);
	GString *line = g_string_new("modelled:");
	for (int i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		g_string_append_printf(line, "%s %s", i ? "," : "", allocator_models[i].name);
		append_bytes(line, " ", totals.modelled[i].footprint_bytes);
	}
	return g_string_free(line, false);
}

// Which allocator that the user could preload takes much less; or NULL.
static char *allocator_news(const struct table *table)
{
	static const char *const preloadable[] = {"glibc", "jemalloc", "tcmalloc", "mimalloc",
	                                          NULL};
	int64_t bytes = table->totals.footprint_bytes, least_bytes = bytes;
	if (bytes < MIN_NEWS_BYTES || table->query.view != VIEW_PEAK)
		return NULL;
	struct model_totals totals = model_totals_of(table);
	const char *best = NULL;
	for (int i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		const char *name = allocator_models[i].name;
		if (g_strv_contains(preloadable, name) && !g_str_equal(name, table->allocator) &&
		    totals.modelled[i].footprint_bytes < least_bytes) {
			least_bytes = totals.modelled[i].footprint_bytes;
			best = name;
		}
	}
	if (bytes - least_bytes < MAX(bytes / NEWS_PART, MIN_NEWS_BYTES))
		return NULL;
	g_autofree char *least = bytes_text(least_bytes);
	return g_strdup_printf("modelled: on %s the same blocks take %s, %.0f%% less", best, least,
	                       percent_of(bytes - least_bytes, bytes));
}

static void add_account_line(GPtrArray *lines, struct moment moment)
{
	char *line = moment_text(moment);
	if (line)
		g_ptr_array_add(lines, line);
}

static char *audit_line(const struct table *table)
{
	GString *line = g_string_new(NULL);
	append_subject(line, table);
	g_autofree char *blocks = count_text(table->totals.blocks);
	if (table_audit(table) == AUDIT_COUNTED)
		g_string_append_printf(line, ": the %s blocks that heap counted take", blocks);
	else
		g_string_append_printf(line, ": %s class%s; one object of each takes", blocks,
		                       table->totals.blocks == 1 ? "" : "es");
	append_bytes(line, " ", table->totals.footprint_bytes);
	g_string_append_printf(line, ", modelled on %s", table->allocator);
	return g_string_free(line, false);
}

char **text_headline(const struct table *table)
{
	struct summary summary = advised_summary(table);
	GPtrArray *lines = g_ptr_array_new();
	g_ptr_array_add(lines, table_audit(table) ? audit_line(table) : heap_line(table, &summary));
	if (table->totals.blocks && table->query.by != BY_MAPPING) {
		g_ptr_array_add(lines, split_line(table));
		g_ptr_array_add(lines, facts_line(table));
		char *models = table->totals.unsized_bytes ? NULL
		               : table->query.model        ? models_line(table)
		                                           : allocator_news(table);
		if (models)
			g_ptr_array_add(lines, models);
	}
	if (!table->query.model && !table->query.filter && table->query.by != BY_MAPPING) {
		add_account_line(lines, resident_at_view(table));
		add_account_line(lines, resident_highest(table));
	}
	g_autofree char *savings = savings_text(&summary);
	if (*savings && table->query.view != VIEW_TOTAL)
		g_ptr_array_add(lines, g_strconcat("the changes save ", savings, NULL));
	g_ptr_array_add(lines, NULL);
	return (char **)g_ptr_array_free(lines, false);
}
