#include "analysis/coverage.h"
#include "analysis/diff.h"
#include "analysis/resident.h"
#include "base/failure.h"
#include "base/number_text.h"
#include "cli/command.h"
#include "cli/load.h"
#include "report/terminal.h"
#include "report/verdict_text.h"

#define DEFAULT_CULPRITS 5

static char *limit_texts[BUDGET_KINDS];
static char *baseline_path;

// The budgets come first, in their order.
static const GOptionEntry entries[] = {
        {"max-footprint", 0, 0, G_OPTION_ARG_FILENAME, &limit_texts[BUDGET_FOOTPRINT],
         "The most that the blocks may cost", "SIZE"},
        {"max-slack", 0, 0, G_OPTION_ARG_FILENAME, &limit_texts[BUDGET_SLACK],
         "The most slack, in bytes or of the footprint", "SIZE|PERCENT"},
        {"max-growth", 0, 0, G_OPTION_ARG_FILENAME, &limit_texts[BUDGET_GROWTH],
         "The most that the footprint may exceed the baseline's", "SIZE|PERCENT"},
        {"max-unreachable", 0, 0, G_OPTION_ARG_FILENAME, &limit_texts[BUDGET_UNREACHABLE],
         "The most that no pointer may lead to at exit", "SIZE|PERCENT"},
        {"max-rss", 0, 0, G_OPTION_ARG_FILENAME, &limit_texts[BUDGET_RSS],
         "The most that the whole process may have in RAM", "SIZE"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path,
         "The capture that --max-growth compares with", "FILE"},
        {0},
};

static bool read_limits(struct limit limits[BUDGET_KINDS], GError **error)
{
	bool any = false;
	for (enum budget_kind kind = 0; kind < BUDGET_KINDS; kind++) {
		any |= limit_texts[kind] != NULL;
		if (limit_texts[kind] && !limit_parse(limit_texts[kind], &limits[kind], error)) {
			g_prefix_error(error, "--%s: ", entries[kind].long_name);
			return false;
		}
	}
	if (limits[BUDGET_FOOTPRINT].relative)
		return fail(error, "--max-footprint takes a size, such as 20MB; for a percentage, "
		                   "use --baseline FILE --max-growth");
	if (limits[BUDGET_RSS].relative)
		return fail(error, "--max-rss takes a size, such as 200MB");
	if (!baseline_path != !limit_texts[BUDGET_GROWTH])
		return fail(error, "--baseline and --max-growth go together; give both");
	return any || fail(error, "check needs a budget: --max-footprint, --max-rss, --max-slack, "
	                          "--max-unreachable, or "
	                          "--baseline with --max-growth");
}

static bool require_complete(const struct table *table, const char *path, GError **error)
{
	return table->complete ||
	       fail(error, "%s is incomplete, so no budget can pass: %s", path,
	            table_warning(table, 0) ? table_warning(table, 0)->text : "profile it again");
}

// An empty view is a result if the run made such blocks at all: they were freed.
static bool require_blocks(const struct table *table, const char *path, GError **error)
{
	if (table->totals.blocks)
		return true;
	struct query query = table->query;
	query.view = VIEW_TOTAL;
	g_autoptr(Table) whole_run = table_build(table->profile, &query, error);
	if (!whole_run || whole_run->totals.blocks)
		return whole_run != NULL;
	if (query.filter)
		return fail(error,
		            "--filter '%s' matches nothing in %s, so no budget can pass; "
		            "heapslack report shows its names",
		            query.filter, path);
	return fail(error, "%s has no blocks to check; heapslack report shows what it holds", path);
}

static bool require_end(const struct table *table, GError **error)
{
	const struct process *process = coverage_cut_short(table);
	return !process ||
	       fail(error, "%s %s, so no budget can pass; %s", process->program,
	            process->signal ? "was cut short by a signal"
	                            : "was not seen to exit, and may have crashed or been killed",
	            table_selects(table, process) ? "profile a whole run, with heapslack run"
	                                          : "to leave it out, name another with --process");
}

static bool require_calls(const struct table *table, GError **error)
{
	return !coverage_filter_may_miss(table) ||
	       fail(error, "heapslack 0.1.0 left recursive calls out of this capture's stacks, so "
	                   "no budget with --filter can pass; record it again");
}

// A filter says which memory is meant.
static bool require_malloc(const struct verdict *verdict, const struct table *table,
                           const struct table *before, GError **error)
{
	if ((verdict->kind != BUDGET_FOOTPRINT && verdict->kind != BUDGET_GROWTH) ||
	    table->query.filter)
		return true;
	int64_t outside = coverage_outside_malloc_bytes(table, before);
	g_autofree char *text = bytes_text(outside);
	return verdict->actual_bytes + outside <= verdict->allowed_bytes ||
	       fail(error,
	            "no verdict on --%s: most of the program's private memory is outside malloc "
	            "(%s%s), and would exceed it. That is an allocator of its own, mmap, stacks or "
	            "globals; build it with the system's malloc, budget a part with --filter, or "
	            "the whole with --max-rss",
	            entries[verdict->kind].long_name, text,
	            before ? " more than in the baseline" : "");
}

static bool require_rss(const struct table *table, GError **error)
{
	if (table->query.filter || table->query.model)
		return fail(error, "--max-rss is for the whole process as it ran, and so does not "
		                   "go with --filter or --allocator");
	return resident_max_bytes(table) ||
	       fail(error, "no verdict on --max-rss: the capture does not say what RSS was; "
	                   "profile a whole run, with heapslack run");
}

// Leaks are judged at exit, whatever the view.
static struct table *build_at_exit(const struct table *table, GError **doubt)
{
	struct query query = table->query;
	query.view = VIEW_EXIT;
	struct table *at_exit = table_build(table->profile, &query, NULL);
	for (guint i = 0; i < at_exit->processes->len; i++) {
		const struct process *process = at_exit->processes->pdata[i];
		const struct reading *reading = process_reading(process, VIEW_EXIT);
		if (reading && reading->owners->len)
			continue;
		fail(doubt, "no verdict on --max-unreachable: the heap of %s was %s",
		     process->program,
		     reading ? "not read whole in one pause; try heapslack snapshot"
		             : "not read at exit; profile it with heapslack run, without --sample "
		               "or --no-contents");
		break;
	}
	return at_exit;
}

// A running thread hides pointers, and so makes blocks seem lost. It cannot make lost ones seem
// held.
static bool require_stillness(const struct verdict *verdict, const struct table *at_exit,
                              GError **error)
{
	for (guint i = 0; at_exit && verdict->culprits && i < at_exit->processes->len; i++) {
		const struct process *process = at_exit->processes->pdata[i];
		const struct reading *reading = process_reading(process, VIEW_EXIT);
		if (!reading || !reading->moved)
			continue;
		g_autofree char *bytes = bytes_text(verdict->actual_bytes);
		return fail(error,
		            "no verdict on --max-unreachable: %s seem unreachable, but a thread of "
		            "%s ran while its heap was read; end its threads before the exit, or "
		            "use snapshot --stop",
		            bytes, process->program);
	}
	return true;
}

// An exceeded budget is a verdict even where another has none.
static int judge(const struct options *options, const struct limit limits[BUDGET_KINDS],
                 const struct table *table, const struct diff *diff, GError **error)
{
	struct report alone = {.table = table, .top = options->top ?: DEFAULT_CULPRITS};
	struct report compared = alone;
	if (diff) {
		compared.table = &diff->changes;
		compared.before = diff->before;
		compared.after = diff->after;
	}
	terminal_clear_progress();
	verdict_print_basis(stdout, &compared);
	int status = 0;
	g_autoptr(GError) doubt = NULL;
	bool whole = require_end(table, &doubt) && require_calls(table, &doubt);
	for (enum budget_kind kind = 0; kind < BUDGET_KINDS; kind++) {
		if (!limit_texts[kind])
			continue;
		g_autoptr(GError) unread = NULL;
		g_autoptr(Table) at_exit =
		        kind == BUDGET_UNREACHABLE ? build_at_exit(table, &unread) : NULL;
		struct report leaks = {.table = at_exit, .top = alone.top};
		const struct report *report = at_exit                 ? &leaks
		                              : kind == BUDGET_GROWTH ? &compared
		                                                      : &alone;
		bool known = whole && !unread;
		doubt = doubt ?: g_steal_pointer(&unread);
		int64_t base_bytes = (report->before ?: report->table)->totals.footprint_bytes;
		struct verdict verdict =
		        budget_judge(kind, limits[kind], report->table, base_bytes);
		if (!require_stillness(&verdict, at_exit, doubt ? NULL : &doubt)) {
			g_ptr_array_unref(verdict.culprits);
			continue;
		}
		if (verdict.culprits || (known && require_malloc(&verdict, table, report->before,
		                                                 doubt ? NULL : &doubt)))
			verdict_print(stdout, &verdict, report);
		if (verdict.culprits) {
			status = EXIT_OVER_BUDGET;
			g_ptr_array_unref(verdict.culprits);
		}
	}
	if (status || !doubt)
		return status;
	(void)fflush(stdout);
	g_propagate_error(error, g_steal_pointer(&doubt));
	return EXIT_ERROR;
}

static int check_budgets(const struct options *options, GError **error)
{
	const char *path = options->arguments[0];
	struct limit limits[BUDGET_KINDS] = {0};
	if (!read_limits(limits, error))
		return EXIT_ERROR;
	g_autoptr(Profile) profile = baseline_path ? NULL : load_profile(options, path, error);
	g_autoptr(Profile) baseline = NULL;
	if (baseline_path ? !load_pair(options, (const char *[]){path, baseline_path}, &profile,
	                               &baseline, error)
	                  : !profile)
		return EXIT_ERROR;
	g_autoptr(Diff) diff =
	        baseline ? diff_build(baseline, profile, &options->query, table_build, error)
	                 : NULL;
	g_autoptr(Table) alone = baseline ? NULL : table_build(profile, &options->query, error);
	const struct table *table = diff ? diff->after : alone;
	if (!table || !require_complete(table, path, error) ||
	    (diff && !require_complete(diff->before, baseline_path, error)) ||
	    (limit_texts[BUDGET_RSS] ? !require_rss(table, error)
	                             : !require_blocks(table, path, error)))
		return EXIT_ERROR;
	return judge(options, limits, table, diff, error);
}

const struct command check_command = {
        .name = "check",
        .arguments = "FILE",
        .summary = "Hold a capture to budgets; exit with 1 if one is exceeded",
        .examples = "  heapslack check shop.slack --max-footprint 20MB --max-slack 5%\n"
                    "  heapslack check shop.slack --baseline main.slack --max-growth 2%\n"
                    "  heapslack check shop.slack --view exit --filter parser --max-footprint 0\n",
        .min_arguments = 1,
        .max_arguments = 1,
        .shared_options = OPTIONS_QUERY | OPTION_TOP | OPTION_SYMBOLS,
        .entries = entries,
        .run = check_budgets,
};
