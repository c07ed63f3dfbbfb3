#include "analysis/pricing.h"
#include "analysis/summary.h"
#include "base/order.h"
#include "report/grid.h"
#include "report/safe_text.h"
#include "report/terminal.h"
#include "report/text.h"

#include <string.h>

#define LISTED 4
#define NAME_WIDTH 32
// Code, stacks and libraries alone take some megabytes.
#define UNEXPLAINED_RSS_BYTES 24000000
#define NOTABLE_SHARE 0.01

#define NOTE(out, ...) paragraph_print(out, 0, 2, __VA_ARGS__)

void text_print_warnings(FILE *out, const struct table *table)
{
	for (guint i = 0; i < table->warnings->len; i++)
		NOTE(out, "%s: %s.", i < table->profile->losses->len ? "INCOMPLETE" : "Note",
		     (char *)table->warnings->pdata[i]);
}

// Appends to a list of which only the first few are named.
static void list_item(GString *list, guint index, guint count, const char *name, const char *detail)
{
	g_autofree char *fitted = safe_text_fit(name, NAME_WIDTH);
	if (index < LISTED)
		g_string_append_printf(list, "%s%s%s", index ? ", " : "", fitted, detail);
	else if (index == LISTED)
		g_string_append_printf(list, " and %u more", count - LISTED);
}

static void print_objects(FILE *out, const struct table *table)
{
	g_autoptr(GArray) zones = summary_zone_objects(table);
	g_autoptr(GString) list = g_string_new(NULL);
	for (guint i = 0; i < zones->len; i++) {
		struct zone_objects zone = g_array_index(zones, struct zone_objects, i);
		g_autofree char *count = count_text((int64_t)zone.allocated);
		g_autofree char *detail = g_strconcat(" ", count, NULL);
		list_item(list, i, zones->len, zone.type->name, detail);
	}
	if (zones->len)
		NOTE(out, "Objects carved from custom zones, whose blocks are counted instead: %s.",
		     list->str);
	int64_t taggable = table->census.objects ? pricing_taggable_blocks(table) : 0;
	g_autofree char *count = count_text(taggable);
	if (taggable && !(table->query.model && table->query.model->apple))
		NOTE(out,
		     "%s numbers and short strings would be tagged pointers on Apple's platforms.",
		     count);
}

static void print_caveats(FILE *out, const struct table *table)
{
	struct summary summary = summary_of(table);
	double notable = NOTABLE_SHARE * (double)table->totals.footprint_bytes;
	g_autofree char *untouched = bytes_text(summary.untouched_bytes);
	if ((double)summary.untouched_bytes > notable)
		NOTE(out,
		     "%s of the rounding is whole pages that are never touched: no RSS, and no "
		     "saving.",
		     untouched);
	int64_t unexplained = summary.max_rss_bytes - table->census.peak_footprint_bytes;
	g_autofree char *rest = bytes_text(unexplained);
	if (unexplained > MAX(table->census.peak_footprint_bytes, UNEXPLAINED_RSS_BYTES))
		NOTE(out,
		     "%s of RSS is not in malloc's blocks: code, mapped files, free memory or the "
		     "program's own pools. To see inside pools, turn them off%s.",
		     rest,
		     g_str_has_prefix(((struct process *)table->processes->pdata[0])->program,
		                      "python")
		             ? " with PYTHONMALLOC=malloc"
		             : "");
	g_autofree char *error = bytes_text(summary.peak_error_bytes);
	if (table->query.view == VIEW_PEAK && (double)summary.peak_error_bytes > notable)
		NOTE(out, "With several threads, the true peak may be up to %s higher.", error);
	g_autofree char *cut = count_text(table->census.cut_stacks);
	g_autofree char *stacks = count_text(table->census.stacks);
	if (table->census.cut_stacks)
		NOTE(out,
		     "%s of %s stacks were cut short, by generated code or code without unwind "
		     "tables.",
		     cut, stacks);
}

static void print_symbol_hint(FILE *out, const struct table *table)
{
	const struct module *module = table->census.unnamed_module;
	if (!module)
		return;
	if (module->symbols == SYMBOLS_FILE_MISSING)
		NOTE(out,
		     "No symbols: %s is missing or was rebuilt. For a raw capture, name the right "
		     "copy with --sysroot or --debug-dir.",
		     module->path);
	else
		NOTE(out,
		     "%s %s. For symbols, lines and types, build with -g or install its -dbgsym "
		     "package, and record again.",
		     module->name,
		     module->symbols == SYMBOLS_STRIPPED ? "is stripped" : "has no debug info");
}

struct other {
	const struct process *process;
	uint64_t peak_bytes;
};

static int compare_others(const void *left, const void *right)
{
	return ORDER(((const struct other *)right)->peak_bytes,
	             ((const struct other *)left)->peak_bytes);
}

static void print_other_processes(FILE *out, const struct table *table)
{
	g_autoptr(GArray) others = g_array_new(false, false, sizeof(struct other));
	for (guint i = 0; i < table->profile->processes->len; i++) {
		const struct process *process = table->profile->processes->pdata[i];
		if (!table_selects(table, process))
			g_array_append_vals(
			        others, &(struct other){process, process_peak_footprint(process)},
			        1);
	}
	g_array_sort(others, compare_others);
	g_autoptr(GString) list = g_string_new(NULL);
	for (guint i = 0; i < others->len; i++) {
		struct other other = g_array_index(others, struct other, i);
		g_autofree char *peak = bytes_text((int64_t)other.peak_bytes);
		guint pooled = other.process->pooled->len;
		g_autofree char *detail =
		        pooled ? g_strdup_printf(" (%u added up, %s)", pooled, peak)
		               : g_strdup_printf(" (pid %u, %s)", other.process->pid, peak);
		list_item(list, i, others->len, other.process->program, detail);
	}
	if (others->len)
		NOTE(out, "Other processes: %s; see --process.", list->str);
}

static void print_wrappers(FILE *out, const struct table *table)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (guint i = 0; i < table->wrappers->len; i++) {
		// One name stands for all instances of a template.
		const char *full = table->wrappers->pdata[i];
		g_autofree char *name = g_strndup(full, strcspn(full, "<") ?: strlen(full));
		if (!g_hash_table_contains(seen, name)) {
			g_ptr_array_add(names, name);
			g_hash_table_add(seen, g_steal_pointer(&name));
		}
	}
	g_autoptr(GString) list = g_string_new(NULL);
	for (guint i = 0; i < names->len; i++)
		list_item(list, i, names->len, names->pdata[i], "");
	if (list->len)
		NOTE(out, "Folded wrappers: %s.", list->str);
}

static void append_argument(GString *command, const char *option, const char *value)
{
	if (!value)
		return;
	bool plain = *value &&
	             !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_")];
	g_autofree char *quoted = plain ? g_strdup(value) : g_shell_quote(value);
	g_string_append_printf(command, "%s %s", option, quoted);
}

// With the options that number the rows as here. Never wrapped, so that it can be pasted.
static void print_next(FILE *out, const struct report *report)
{
	const struct query *query = &report->table->query;
	g_autoptr(GString) command = g_string_new("Next: heapslack show");
	append_argument(command, "", report->capture);
	g_string_append(command, " 1");
	append_argument(command, " --by", query->by == BY_SITE ? NULL : grouping_names[query->by]);
	append_argument(command, " --view",
	                query->view == VIEW_PEAK ? NULL : view_names[query->view]);
	append_argument(command, " --allocator", query->model ? query->model->name : NULL);
	append_argument(command, " --process", query->process);
	append_argument(command, " --filter", query->filter);
	for (char **name = query->fold; name && *name; name++)
		append_argument(command, " --fold", *name);
	g_autofree char *safe =
	        safe_text(g_string_append(command, query->no_fold ? " --no-fold" : "")->str);
	if (safe_text_width(safe) <= terminal_width(out))
		fprintf(out, "%s\n", safe);
	else
		NOTE(out, "Next: heapslack show FILE 1, with this report's capture and options.");
}

void text_print_notes(FILE *out, const struct report *report)
{
	const struct table *table = report->table;
	print_objects(out, table);
	print_caveats(out, table);
	print_symbol_hint(out, table);
	print_other_processes(out, table);
	print_wrappers(out, table);
	if (table->rows->len && report->capture)
		print_next(out, report);
}
