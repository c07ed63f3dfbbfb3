#include "analysis/resident.h"

#include "base/number_text.h"

#define CLEARLY_HIGHER_PART 10
#define MIN_HIGHER_BYTES 1000000
#define SHOWN_PART 100
// Code, stacks and libraries alone take some megabytes.
#define UNEXPLAINED_RSS_BYTES 24000000
#define NOTABLE_MAPPED_BYTES 8000000

const struct account_part_name account_part_names[ACCOUNT_PARTS] = {
        [RESIDENT_LIVE] = {"live_bytes", "live"},
        [RESIDENT_RELEASABLE] = {"releasable_bytes", "releasable"},
        [RESIDENT_PINNED] = {"pinned_bytes", "pinned"},
        [RESIDENT_MAPPED] = {"mapped_bytes", "mapped"},
        [RESIDENT_STACK] = {"stack_bytes", "stacks"},
        [RESIDENT_FILE] = {"file_bytes", "files"},
        [RESIDENT_GLOBAL] = {"global_bytes", "globals"},
        [RESIDENT_OTHER] = {"other_bytes", "other"},
};

static struct moment resident_moment(const struct process *process, enum moment_kind kind)
{
	struct moment moment = {.kind = kind};
	if (kind == MOMENT_HIGHEST) {
		moment.account = process->highest_account;
		moment.phrase = "at its highest";
		return moment;
	}
	const struct reading *reading = process->readings[kind];
	if (!reading)
		return moment;
	moment.account = reading->account;
	moment.heap_bytes = reading->footprint_bytes;
	moment.phrase = kind == MOMENT_PEAK           ? "at the heap's peak"
	                : process->flags & RAW_EXITED ? "at exit"
	                : process->was_running        ? "now"
	                                              : "when last read";
	return moment;
}

// The last reading on the way up may have been well below the peak.
static struct moment name_lower_heap(const struct table *table, struct moment moment)
{
	uint64_t peak_bytes = (uint64_t)table->census.peak_footprint_bytes;
	if (moment.kind != MOMENT_PEAK || !moment.phrase ||
	    moment.heap_bytes >= peak_bytes - peak_bytes / CLEARLY_HIGHER_PART)
		return moment;
	g_autofree char *heap = bytes_text((int64_t)moment.heap_bytes);
	g_autofree char *phrase = g_strconcat("at a heap of ", heap, NULL);
	moment.phrase = g_string_chunk_insert_const(table->strings, phrase);
	return moment;
}

static struct moment moment_of_view(const struct process *process, enum view view)
{
	return resident_moment(process, (enum moment_kind)process_read_view(process, view));
}

static struct moment highest_moment(const struct process *process, enum view view)
{
	struct moment highest = moment_of_view(process, view);
	for (enum moment_kind kind = 0; kind < MOMENT_COUNT; kind++) {
		struct moment moment = resident_moment(process, kind);
		if (account_rss_bytes(&moment.account) > account_rss_bytes(&highest.account))
			highest = moment;
	}
	return highest;
}

struct moment resident_with_most(const struct table *table, const struct process *process,
                                 enum account_part part, enum moment_kind end)
{
	struct moment most = {0};
	if (table->query.model || table->query.filter || table->query.view >= READ_VIEWS)
		return most;
	most = moment_of_view(process, table->query.view);
	for (enum moment_kind kind = 0; table->query.view == VIEW_PEAK && kind < end; kind++) {
		struct moment moment = resident_moment(process, kind);
		if (moment.account.bytes[part] > most.account.bytes[part])
			most = moment;
	}
	return table->processes->len == 1 ? name_lower_heap(table, most) : most;
}

static void add_account(struct account *sum, const struct account *account)
{
	sum->knows_blocks &= account->knows_blocks;
	for (int part = 0; part < ACCOUNT_PARTS; part++)
		sum->bytes[part] += account->bytes[part];
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++) {
		if (!account_knows(sum, part)) {
			sum->bytes[RESIDENT_OTHER] += sum->bytes[part];
			sum->bytes[part] = 0;
		}
	}
	sum->table_bytes += account->table_bytes;
}

static struct moment sum_moments(const struct table *table,
                                 struct moment (*choose)(const struct process *, enum view))
{
	struct moment sum = {.account.knows_blocks = true};
	for (guint i = 0; table->query.view < READ_VIEWS && i < table->processes->len; i++) {
		struct moment moment = choose(table->processes->pdata[i], table->query.view);
		if (!account_rss_bytes(&moment.account))
			return (struct moment){0};
		add_account(&sum.account, &moment.account);
		sum.heap_bytes += moment.heap_bytes;
		sum.kind = i ? sum.kind : moment.kind;
		sum.phrase =
		        !i || sum.phrase == moment.phrase ? moment.phrase : "at several moments";
	}
	return name_lower_heap(table, sum);
}

struct moment resident_at_view(const struct table *table)
{
	return sum_moments(table, moment_of_view);
}

struct moment resident_at_most(const struct table *table)
{
	return sum_moments(table, highest_moment);
}

struct moment resident_highest(const struct table *table)
{
	struct moment highest = resident_at_most(table), own = resident_at_view(table);
	uint64_t bytes = account_rss_bytes(&own.account);
	return account_rss_bytes(&highest.account) >
	                       bytes + MAX(bytes / CLEARLY_HIGHER_PART, MIN_HIGHER_BYTES)
	               ? highest
	               : (struct moment){0};
}

int64_t resident_max_bytes(const struct table *table)
{
	int64_t sum = 0;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		struct moment highest = highest_moment(process, VIEW_PEAK);
		uint64_t bytes = MAX(process->max_rss_bytes, account_rss_bytes(&highest.account));
		if (!bytes)
			return 0;
		sum += (int64_t)bytes;
	}
	return sum;
}

char *moment_text(struct moment moment)
{
	const struct account *account = &moment.account;
	if (!account_rss_bytes(account))
		return NULL;
	g_autofree char *rss = bytes_text((int64_t)account_rss_bytes(account));
	g_autoptr(GString) text = g_string_new(NULL);
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++) {
		g_autofree char *bytes = bytes_text((int64_t)account->bytes[part]);
		bool is_unsplit = part == RESIDENT_OTHER && !account->knows_blocks;
		if (account->bytes[part] > account_rss_bytes(account) / SHOWN_PART)
			g_string_append_printf(text, "%s%s %s", text->len ? " | " : "",
			                       is_unsplit ? "heaps and mappings"
			                                  : account_part_names[part].word,
			                       bytes);
	}
	return g_strdup_printf("RSS %s %s: %s", rss, moment.phrase, text->str);
}

void resident_add_notes(struct table *table)
{
	if (!table->processes->len)
		return;
	const struct process *first = table->processes->pdata[0];
	const char *how =
	        g_str_has_prefix(first->program, "python") ? " with PYTHONMALLOC=malloc" : "";
	struct account account = resident_at_most(table).account;
	int64_t heap_bytes = table->census.peak_footprint_bytes;
	int64_t mapped_bytes = (int64_t)account.bytes[RESIDENT_MAPPED];
	int64_t unexplained_bytes = resident_max_bytes(table) - heap_bytes;
	g_autofree char *mapped = bytes_text(mapped_bytes);
	g_autofree char *unexplained = bytes_text(unexplained_bytes);
	if (mapped_bytes > MAX(heap_bytes, NOTABLE_MAPPED_BYTES))
		table_add_note(table, NOTE_REMARK, "rss_outside_heap",
		               "%s of RSS is in the program's own mappings; --by mapping shows "
		               "their sites. To see inside pools, turn them off%s",
		               mapped, how);
	else if (!account_rss_bytes(&account) && table->query.view < READ_VIEWS &&
	         unexplained_bytes > MAX(heap_bytes, UNEXPLAINED_RSS_BYTES))
		table_add_note(
		        table, NOTE_REMARK, "rss_outside_heap",
		        "%s of RSS is not in malloc's blocks: code, mapped files, free memory "
		        "or the program's own pools. heapslack run says which, if it may read "
		        "the heap",
		        unexplained);
}
