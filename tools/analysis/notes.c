#include "analysis/notes.h"

#include "analysis/coverage.h"
#include "analysis/ranking.h"
#include "analysis/resident.h"
#include "analysis/sites.h"
#include "analysis/summary.h"
#include "analysis/wrapper_names.h"
#include "base/number_text.h"
#include "base/order.h"
#include "common/allocator_model.h"

#include <math.h>

#define LISTED 4
#define NAME_CHARACTERS 32
#define NOTABLE_SHARE 0.01

#define CYCLES_FOLDED \
	" were very many or very deep stacks, so some show their recursive calls in another " \
	"order, or fewer times"

static void warn_of_processes(struct table *table)
{
	uint64_t sample_bytes = 0;
	bool exited = true;
	bool cycles_folded = false;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		sample_bytes = MAX(sample_bytes, process->sample_bytes);
		exited &= process->flags & RAW_EXITED ||
		          (process->was_running && table->query.is_now);
		cycles_folded |= (process->flags & RAW_CYCLES_FOLDED) != 0;
	}
	g_autofree char *interval = bytes_text((int64_t)sample_bytes);
	g_autofree char *error = bytes_text(sampling_error_bytes(table->sampling_variance));
	if (sample_bytes && table->query.by != BY_MAPPING)
		table_add_note(table, NOTE_WARNING, "sampled",
		               "sampled once in %s: figures are estimates, and the footprint's "
		               "error is %s "
		               "(95%% confidence)",
		               interval, error);
	if (cycles_folded && table->query.by == BY_STACK)
		table_add_note(table, NOTE_WARNING, "cycles_folded", "there" CYCLES_FOLDED);
	else if (cycles_folded)
		table_add_note(table, NOTE_REMARK, "cycles_folded", "There" CYCLES_FOLDED);
	if (!exited && table->query.view == VIEW_EXIT)
		table_add_note(
		        table, NOTE_WARNING, "no_exit",
		        "a process did not reach the end of exit() (still running, killed, _exit "
		        "or "
		        "exec): its blocks are those that were last live, and need not be leaks");
}

static bool is_folded(const struct sites *sites, const char *name)
{
	for (guint i = 0; i < sites->all->len; i++) {
		const struct call_site *site = sites->all->pdata[i];
		if (wrapper_is_named(name, site->module, site->name))
			return true;
	}
	return false;
}

static void warn_of_folds(struct table *table)
{
	for (char **name = table->query.fold; name && *name; name++)
		if (!is_folded(table->sites, *name))
			table_add_note(
			        table, NOTE_WARNING, "unused_fold",
			        "--fold %s matches no site; give a name as the report prints it",
			        *name);
}

static void warn_of_modules(struct table *table)
{
	guint count = 0;
	for (guint i = 0; i < table->profile->modules->len; i++) {
		const struct module *module = table->profile->modules->pdata[i];
		if (module->warning && count++ < LISTED)
			table_add_note(table, NOTE_WARNING, "debug_info", "%s: %s", module->name,
			               module->warning);
	}
	if (count > LISTED)
		table_add_note(table, NOTE_WARNING, "debug_info",
		               "%u more modules lack names or types; heapslack merge lists them",
		               count - LISTED);
}

static void warn_of_apple_model(struct table *table)
{
	if (!table->query.model || !table->query.model->apple || !table->census.objects)
		return;
	g_autofree char *count = count_text(table->census.taggable_blocks);
	table_add_note(table, NOTE_WARNING, "tagged_pointers",
	               "numbers, short strings, dates and index paths that Apple would keep in "
	               "tagged pointers, at no "
	               "cost: %s",
	               count);
	g_autofree char *left_out = bytes_text(table->census.gnu_only_bytes);
	if (table->census.gnu_only_bytes)
		table_add_note(table, NOTE_WARNING, "gnu_runtime",
		               "left out: %s of the GNU runtime's own tables, for classes, "
		               "messages and associated objects",
		               left_out);
	table_add_note(
	        table, NOTE_WARNING, "apple_foundation",
	        "Apple's own Foundation classes have other layouts and allocate differently: "
	        "only your own classes carry over");
}

static void warn_of_unread_mappings(struct table *table)
{
	if (table->query.by == BY_MAPPING && table->query.view != VIEW_TOTAL &&
	    table->totals.resident_bytes != table->totals.footprint_bytes)
		table_add_note(table, NOTE_WARNING, "unread_mappings",
		               "what is resident was not read %s, so mappings count at their whole "
		               "size; heapslack %s reads it",
		               table_moment(table),
		               table_is_now(table) ? "snapshot"
		                                   : "run, without --no-contents or --sample,");
}

static void warn_of_walk(struct table *table)
{
	const struct query *query = &table->query;
	g_autofree char *unsized = bytes_text(table->totals.unsized_bytes);
	if (table->totals.unsized_bytes && (query->model || query->by == BY_SIZE))
		table_add_note(table, NOTE_WARNING, "unsized",
		               "the requests of %s are not known, and are taken to be as large as "
		               "their blocks allow",
		               unsized);
	if (table->is_walked && query->view == VIEW_TOTAL)
		table_add_note(table, NOTE_WARNING, "no_agent",
		               "the process had no agent, so only its live blocks are known");
	if (table->is_walked && (query->by == BY_STACK || query->by == BY_MODULE))
		table_add_note(table, NOTE_WARNING, "no_agent",
		               "the process had no agent, so there are no stacks; use --by type or "
		               "--by owner");
}

void notes_add_warnings(struct table *table)
{
	for (guint i = 0; i < table->profile->losses->len; i++)
		table_add_note(table, NOTE_LOSS, "incomplete", "%s",
		               (char *)table->profile->losses->pdata[i]);
	coverage_warn_of_signals(table);
	warn_of_processes(table);
	warn_of_unread_mappings(table);
	warn_of_walk(table);
	warn_of_folds(table);
	warn_of_modules(table);
	warn_of_apple_model(table);
}

static void append_shortened(GString *list, const char *name)
{
	g_autofree char *valid = g_utf8_make_valid(name, -1);
	glong length = g_utf8_strlen(valid, -1);
	if (length <= NAME_CHARACTERS) {
		g_string_append(list, valid);
		return;
	}
	glong side = (NAME_CHARACTERS - (glong)strlen("...")) / 2;
	g_string_append_len(list, valid, g_utf8_offset_to_pointer(valid, side) - valid);
	g_string_append_printf(list, "...%s", g_utf8_offset_to_pointer(valid, length - side));
}

// Appends to a list of which only the first few are named.
static void list_item(GString *list, guint index, guint count, const char *name, const char *detail)
{
	if (index < LISTED) {
		append_shortened(g_string_append(list, index ? ", " : ""), name);
		g_string_append(list, detail);
	} else if (index == LISTED) {
		g_string_append_printf(list, " and %u more", count - LISTED);
	}
}

static void note_objects(struct table *table)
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
		table_add_note(
		        table, NOTE_REMARK, "zone_objects",
		        "Objects carved from custom zones, whose blocks are counted instead: %s",
		        list->str);
	int64_t taggable = table->census.taggable_blocks;
	g_autofree char *count = count_text(taggable);
	if (taggable && !(table->query.model && table->query.model->apple))
		table_add_note(table, NOTE_REMARK, "tagged_pointers",
		               "%s numbers, short strings, dates and index paths would be tagged "
		               "pointers on Apple's "
		               "platforms",
		               count);
}

static void note_caveats(struct table *table)
{
	struct summary summary = summary_of(table);
	double notable = NOTABLE_SHARE * (double)table->totals.footprint_bytes;
	g_autofree char *untouched = bytes_text(summary.untouched_bytes);
	if ((double)summary.untouched_bytes > notable)
		table_add_note(
		        table, NOTE_REMARK, "untouched_pages",
		        "%s of the rounding is whole pages that are never touched: no RSS, and no "
		        "saving",
		        untouched);
	resident_add_notes(table);
	g_autofree char *error = bytes_text(summary.peak_error_bytes);
	if (table->query.view == VIEW_PEAK && (double)summary.peak_error_bytes > notable)
		table_add_note(table, NOTE_REMARK, "peak_error",
		               "With several threads, the true peak may be up to %s higher", error);
	g_autofree char *cut = count_text(table->census.cut_stacks);
	g_autofree char *stacks = count_text(table->census.stacks);
	if (table->census.cut_stacks)
		table_add_note(
		        table, NOTE_REMARK, "cut_stacks",
		        "%s of %s stacks were cut short, by generated code or code without unwind "
		        "tables",
		        cut, stacks);
}

static void note_symbol_hint(struct table *table)
{
	static const char *const lacks[] = {
	        [SYMBOLS_UNREAD] = "was not read",
	        [SYMBOLS_STRIPPED] = "is stripped",
	        [SYMBOLS_NAMES_ONLY] = "has no debug info",
	        [SYMBOLS_DEBUG_INFO] = "has code without debug info, such as a static library",
	};
	const struct module *module = table->census.unnamed_module;
	if (!module)
		return;
	if (module->symbols == SYMBOLS_FILE_MISSING)
		table_add_note(table, NOTE_REMARK, "no_symbols",
		               "No symbols: %s %s. Put the right copy in a folder, and name that "
		               "with --debug-dir",
		               module->path,
		               module->warning ? "could not be used" : "is missing or was rebuilt");
	else if (!module->warning)
		table_add_note(table, NOTE_REMARK, "no_symbols",
		               "%s %s. For symbols, lines and types, build it with -g or install "
		               "its -dbgsym package, and record again",
		               module->name, lacks[module->symbols]);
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

static void note_other_processes(struct table *table)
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
		guint summed = other.process->summed->len;
		g_autofree char *detail =
		        summed ? g_strdup_printf(" (%u added up, %s)", summed, peak)
		               : g_strdup_printf(" (pid %u, %s)", other.process->pid, peak);
		list_item(list, i, others->len, other.process->program, detail);
	}
	if (others->len)
		table_add_note(table, NOTE_REMARK, "other_processes",
		               "Other processes: %s; see --process", list->str);
}

static void note_wrappers(struct table *table)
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
		table_add_note(table, NOTE_REMARK, "wrappers", "Folded wrappers: %s", list->str);
}

static void note_contents(struct table *table)
{
	struct summary summary = summary_of(table);
	for (guint i = 0; i < table->processes->len && table->query.view < READ_VIEWS; i++) {
		const struct process *process = table->processes->pdata[i];
		const struct reading *reading = process_reading(process, table->query.view);
		if (!reading && process->unread_reason && !table_find_note(table, "unread"))
			table_add_note(table, NOTE_REMARK, "unread",
			               "The heap of %s was not read, so there are only counts: %s",
			               process->program, process->unread_reason);
	}
	g_autofree char *heap = bytes_text(summary.read_heap_bytes);
	if (summary.coverage < 1)
		table_add_note(table, NOTE_REMARK, "contents",
		               "Only %.0f%% of a heap of %s was read. Its findings are scaled up, "
		               "and there are no owners; heapslack snapshot reads all",
		               floor(100 * summary.coverage), heap);
	else if (summary.saving_bytes[CERTAINTY_OBSERVED])
		table_add_note(table, NOTE_REMARK, "contents",
		               "Contents were read at a heap of %s; what they allow holds for this "
		               "run's data",
		               heap);
	if (summary.coverage >= 1 && table->totals.read_bytes && !table->totals.traced_bytes)
		table_add_note(table, NOTE_REMARK, "no_owners",
		               "There are no owners, as not all of the process's memory was read");
	const char *doubt = coverage_doubt_of_leaks(table);
	g_autofree char *leaked = bytes_text(table->totals.unreachable_bytes);
	if (table->query.view == VIEW_EXIT && table->totals.traced_bytes)
		table_add_note(
		        table, NOTE_REMARK, "unreachable",
		        "%s of this is unreachable%s%s; --by owner shows what holds the rest",
		        table->totals.unreachable_bytes ? leaked : "None", doubt ? ", or " : "",
		        doubt ?: "");
}

static void note_nothing_to_change(struct table *table)
{
	if (table->query.view != VIEW_PEAK || table->query.by != BY_SITE || !table->rows->len ||
	    !table->complete || table->findings.count || table_audit(table))
		return;
	int64_t saving_bytes = 0;
	for (guint i = 0; i < table->rows->len; i++)
		saving_bytes += g_array_index(table->rows, struct row, i).advice.saving_bytes;
	if (!saving_matters(table, saving_bytes))
		table_add_note(table, NOTE_REMARK, "nothing_to_change",
		               "Nothing is worth changing: all that was found would save under "
		               "%.1f%% of this heap",
		               100.0 / MATTERING_PART);
}

static void note_walk(struct table *table)
{
	if (!table->is_walked)
		return;
	const struct process *process = table->processes->pdata[0];
	const struct reading *reading = process_reading(process, VIEW_EXIT);
	if (table->totals.blocks)
		table_add_note(table, NOTE_REMARK, "no_agent",
		               "Read without the agent: there are no stacks, and a request is "
		               "known only from a type");
	if (process->flags & RAW_FROM_CORE)
		table_add_note(table, NOTE_REMARK, "core",
		               "A core does not say what was in RAM: its pages that are not all "
		               "zeros stand for that");
	if (reading && reading->moved)
		table_add_note(table, NOTE_WARNING, "moved",
		               "the process ran while it was read, so blocks that changed "
		               "meanwhile may be miscounted, or seem unreachable; "
		               "--stop gives an exact picture");
}

void notes_add_remarks(struct table *table)
{
	note_nothing_to_change(table);
	note_walk(table);
	if (table->query.by != BY_MAPPING) {
		note_contents(table);
		note_objects(table);
		note_caveats(table);
	}
	note_symbol_hint(table);
	note_other_processes(table);
	note_wrappers(table);
}
