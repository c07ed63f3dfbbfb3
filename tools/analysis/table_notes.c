#include "analysis/table_notes.h"

#include "analysis/pricing.h"
#include "analysis/sites.h"
#include "analysis/wrapper_names.h"
#include "base/number_text.h"
#include "common/raw_format.h"

G_GNUC_PRINTF(2, 3) static void warn(struct table *table, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_ptr_array_add(table->warnings, g_string_chunk_insert(table->strings, text));
}

#define UNSEEN_SAMPLES 2

static void note_processes(struct table *table)
{
	uint64_t sample_bytes = 0;
	bool exited = true;
	bool cycles_folded = false;
	table->allocator = NULL;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		sample_bytes = MAX(sample_bytes, process->sample_bytes);
		exited &= (process->flags & RAW_EXITED) != 0;
		cycles_folded |= (process->flags & RAW_CYCLES_FOLDED) != 0;
		table->allocator =
		        !i || table->allocator == process->allocator ? process->allocator : "mixed";
	}
	table->allocator = table->query.model ? table->query.model->name : table->allocator ?: "unknown";
	table->measured = !table->query.model && !sample_bytes;
	if (sample_bytes) {
		// Few samples understate their own spread, and none at all would claim certainty.
		table->sampling_variance +=
		        UNSEEN_SAMPLES * (double)sample_bytes * (double)sample_bytes;
		g_autofree char *interval = bytes_text((int64_t)sample_bytes);
		g_autofree char *error = bytes_text(sampling_error_bytes(table->sampling_variance));
		warn(table,
		     "sampled once in %s: figures are estimates, and the footprint's error is %s "
		     "(95%% confidence)",
		     interval, error);
	}
	table->census.cycles_folded = cycles_folded;
	if (cycles_folded && table->query.by == BY_STACK)
		warn(table, "%s", CYCLES_FOLDED_NOTE);
	if (!exited && table->query.view == VIEW_EXIT)
		warn(table,
		     "a process did not reach the end of exit() (still running, killed, _exit or "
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

void table_notes_fill(struct table *table)
{
	table->complete = table->profile->losses->len == 0;
	g_ptr_array_extend(table->warnings, table->profile->losses, NULL, NULL);
	note_processes(table);
	for (char **name = table->query.fold; name && *name; name++)
		if (!is_folded(table->sites, *name))
			warn(table,
			     "--fold %s matches no site; give a name as the report prints it",
			     *name);
	if (table->query.model)
		pricing_add_caveats(table);
}
