#include "analysis/selection.h"

#include "base/failure.h"
#include "common/raw_format.h"
#include "model/borrowing.h"

#include <string.h>

#define NAMES_IN_ERROR 6

// Below this, RSS is mostly libraries, and says less than the part of the heap that was touched.
#define TELLING_RSS_BYTES 8000000

static uint64_t resident_bytes(const struct process *process)
{
	bool measured_at_end = process->private_bytes || (process->flags & RAW_EXITED);
	uint64_t rss_bytes =
	        process->max_rss_bytes > TELLING_RSS_BYTES ? process->max_rss_bytes : 0;
	uint64_t heap_bytes = process_peak_footprint(process);
	if (measured_at_end && process->max_rss_bytes)
		heap_bytes = MIN(heap_bytes, process->private_bytes ?: process->max_rss_bytes);
	return MAX(rss_bytes, heap_bytes);
}

static void choose_largest(struct table *table)
{
	const struct process *largest = NULL;
	uint64_t largest_bytes = 0;
	for (guint i = 0; i < table->profile->processes->len; i++) {
		const struct process *process = table->profile->processes->pdata[i];
		uint64_t bytes = process->summed->len || table->profile->processes->len == 1
		                         ? 0
		                         : resident_bytes(process);
		if (!largest || bytes > largest_bytes) {
			largest = process;
			largest_bytes = bytes;
		}
	}
	if (largest)
		g_ptr_array_add(table->processes, (void *)largest);
}

static bool fail_no_process(const struct table *table, uint64_t pid, GError **error)
{
	g_autoptr(GPtrArray) programs = g_ptr_array_new();
	g_autoptr(GString) list = g_string_new(NULL);
	for (guint i = 0; i < table->profile->processes->len; i++) {
		const struct process *process = table->profile->processes->pdata[i];
		for (guint member = 0; pid && member < process->summed->len; member++)
			if (g_array_index(process->summed, struct summed_process, member).pid ==
			    pid)
				return fail(error,
				            "--process: %s was added up with others of its "
				            "program; use --process %s",
				            table->query.process, process->program);
		if (programs->len < NAMES_IN_ERROR &&
		    !g_ptr_array_find(programs, process->program, NULL)) {
			g_ptr_array_add(programs, (char *)process->program);
			g_string_append_printf(list, ", %s (pid %u)", process->program,
			                       process->pid);
		}
	}
	return fail(error, "--process: the capture has no process '%s'; use one of all%s",
	            table->query.process, list->str);
}

bool selection_choose_processes(struct table *table, GError **error)
{
	const char *wanted = table->query.process;
	if (!wanted) {
		choose_largest(table);
		return true;
	}
	bool all = g_ascii_strcasecmp(wanted, "all") == 0;
	guint64 pid = 0;
	g_ascii_string_to_unsigned(wanted, 10, 1, UINT32_MAX, &pid, NULL);
	g_autofree char *name = g_path_get_basename(wanted);
	for (guint i = 0; i < table->profile->processes->len; i++) {
		struct process *process = table->profile->processes->pdata[i];
		if (all || (pid && process->pid == pid) || g_str_equal(process->program, name))
			g_ptr_array_add(table->processes, process);
	}
	return all || table->processes->len || fail_no_process(table, pid, error);
}

struct filter {
	const struct table *table;
	const char *text;
	bool any_case; // unless the text has a capital
	GArray *shares;
	bool *stacks; // whether a function on the stack matches
};

static bool contains(const struct filter *filter, const char *name)
{
	return name &&
	       (filter->any_case ? strcasestr(name, filter->text) : strstr(name, filter->text));
}

static void match_stacks(struct filter *filter)
{
	const struct profile *profile = filter->table->profile;
	g_autofree bool *locations = g_new0(bool, profile->locations->len);
	for (guint i = 0; i < profile->locations->len; i++) {
		const struct location *location =
		        &g_array_index(profile->locations, struct location, i);
		for (uint32_t depth = 0; depth < location->frame_count; depth++)
			locations[i] |= contains(filter, location->frames[depth].function);
	}
	for (guint i = STACK_ROOTS; i < profile->stacks->len; i++) {
		struct stack stack = g_array_index(profile->stacks, struct stack, i);
		filter->stacks[i] = filter->stacks[stack.caller] || locations[stack.location];
	}
}

static bool passes(const struct filter *filter, const struct bucket *bucket)
{
	const struct table *table = filter->table;
	if (filter->stacks[bucket->stack] || contains(filter, table_type_name(table, bucket)))
		return true;
	struct call site = table_site(table, bucket);
	if (call_is_root(site))
		return false;
	const struct module *module = call_location(table->profile, site)->module;
	const char *file = call_frame(table->profile, site)->file;
	// Folders match only when asked for: their names are mostly the build machine's.
	if (file && strchr(file, '/') && !strchr(filter->text, '/'))
		file = strrchr(file, '/') + 1;
	return contains(filter, table_call_name(table, site)) || contains(filter, file) ||
	       (module && contains(filter, module->name));
}

static void add_share(void *context, const struct process *process, const struct bucket *bucket)
{
	const struct filter *filter = context;
	if ((bucket->blocks[filter->table->query.view] || process->audit) &&
	    (!filter->text || passes(filter, bucket)))
		g_array_append_vals(filter->shares,
		                    &(struct share){.process = process, .bucket = bucket}, 1);
}

// The caller frees its stacks.
static struct filter filter_new(const struct table *table, GArray *shares)
{
	const char *text = table->query.filter;
	g_autofree char *lower = text ? g_ascii_strdown(text, -1) : NULL;
	bool *stacks = text ? g_new0(bool, table->profile->stacks->len) : NULL;
	struct filter filter = {table, text, g_strcmp0(text, lower) == 0, shares, stacks};
	if (text)
		match_stacks(&filter);
	return filter;
}

bool *selection_passes(const struct table *table, const GArray *shares)
{
	struct filter filter = filter_new(table, NULL);
	bool *answers = g_new(bool, shares->len);
	for (guint i = 0; i < shares->len; i++)
		answers[i] = !filter.text ||
		             passes(&filter, g_array_index(shares, struct share, i).bucket);
	g_free(filter.stacks);
	return answers;
}

GArray *selection_collect_shares(const struct table *table)
{
	guint buckets = 0;
	for (guint i = 0; i < table->processes->len; i++)
		buckets += ((struct process *)table->processes->pdata[i])->buckets->len;
	GArray *shares = g_array_sized_new(false, false, sizeof(struct share), buckets);
	struct filter filter = filter_new(table, shares);
	bool of_mappings = table->query.by == BY_MAPPING;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		const GArray *own = of_mappings ? process->mappings : process->buckets;
		for (guint index = 0; index < own->len; index++)
			add_share(&filter, process, &g_array_index(own, struct bucket, index));
	}
	if (!of_mappings)
		processes_visit_borrowed(table->processes, table->memory, add_share, &filter);
	g_free(filter.stacks);
	return shares;
}

bool table_selects(const struct table *table, const struct process *process)
{
	return table->processes->len == table->profile->processes->len ||
	       g_ptr_array_find(table->processes, process, NULL);
}
