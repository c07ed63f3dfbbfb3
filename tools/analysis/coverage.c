#include "analysis/coverage.h"

#include "common/raw_format.h"

#include <string.h>

// Stacks, globals, relocations and the allocator's own reserve come to some megabytes.
#define USUAL_OUTSIDE_BYTES 8000000
// So do code and libraries, where only the whole RSS is known.
#define USUAL_SHARED_BYTES 16000000

// Between two runs that do the same: a huge page.
#define RSS_NOISE_BYTES (2 << 20)
#define NAMED_DEATHS 3

static bool ended_in_exec(const struct profile *profile, const struct process *process)
{
	for (guint i = 0; i < profile->processes->len; i++) {
		const struct process *other = profile->processes->pdata[i];
		if (other->pid == process->pid && other->start_unix_ns > process->start_unix_ns &&
		    !(other->flags & RAW_FORKED))
			return true;
	}
	return false;
}

const struct process *coverage_cut_short(const struct table *table)
{
	const GPtrArray *processes =
	        table->query.process ? table->processes : table->profile->processes;
	for (guint i = 0; i < processes->len; i++) {
		const struct process *process = processes->pdata[i];
		if (signal_is_crash(process->signal) ||
		    !(process->end_known || (process->flags & RAW_EXITED) ||
		      ended_in_exec(table->profile, process)))
			return process;
	}
	return NULL;
}

bool coverage_filter_may_miss(const struct table *table)
{
	for (guint i = 0; table->query.filter && i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		if (process->flags & RAW_CYCLES_FOLDED && !(process->flags & RAW_FOLDS_KEEP_CALLS))
			return true;
	}
	return false;
}

static int64_t outside_bytes(const struct table *table, bool only_if_most)
{
	int64_t total = 0;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		int64_t heap = (int64_t)process_peak_footprint(process);
		int64_t private = (int64_t)process->private_bytes
		                          ?: (int64_t)process->max_rss_bytes - USUAL_SHARED_BYTES;
		int64_t usual = (int64_t)MAX(process->summed->len, 1) * USUAL_OUTSIDE_BYTES;
		if (private - heap > (only_if_most ? MAX(heap, usual) : 0))
			total += private - heap;
	}
	return total;
}

int64_t coverage_outside_malloc_bytes(const struct table *table, const struct table *baseline)
{
	int64_t bytes = outside_bytes(table, true);
	if (!baseline)
		return bytes;
	bytes -= outside_bytes(baseline, false);
	return bytes > RSS_NOISE_BYTES ? bytes : 0;
}

const char *coverage_doubt_of_leaks(const struct table *table)
{
	const char *doubt = NULL;
	for (guint i = 0; table->totals.unreachable_bytes && i < table->processes->len; i++) {
		const struct reading *reading =
		        process_reading(table->processes->pdata[i], table->query.view);
		if (reading && reading->moved)
			return "was moved by a running thread as it was read";
		if (reading && reading->lacks_registers)
			doubt = "is held only in a waiting thread's registers, which snapshot "
			        "--stop sees";
	}
	return doubt;
}

void coverage_warn_of_signals(struct table *table)
{
	guint deaths = 0;
	for (guint i = 0; i < table->profile->processes->len; i++) {
		const struct process *process = table->profile->processes->pdata[i];
		const struct process *first = table->profile->processes->pdata[0];
		if (!process->signal ||
		    !(signal_is_crash(process->signal) || process->pid == first->pid ||
		      table_selects(table, process)))
			continue;
		if (++deaths > NAMED_DEATHS)
			continue;
		g_autofree char *which = process->pid ? g_strdup_printf("pid %u", process->pid)
		                                      : g_strdup("one of several");
		const char *name = sigabbrev_np((int)process->signal);
		table_add_note(table, NOTE_WARNING, "signal",
		               "%s (%s) was killed by signal %u (SIG%s), so its figures end there",
		               process->program, which, process->signal, name ?: "RT");
	}
	if (deaths > NAMED_DEATHS)
		table_add_note(table, NOTE_WARNING, "signal",
		               "in all, %u processes were killed by signals", deaths);
}
