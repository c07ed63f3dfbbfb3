// Free memory that the allocator keeps resident, and the calls and settings that give it back.
#include "advice/kinds.h"
#include "analysis/resident.h"
#include "base/number_text.h"

#define MIN_SAVING_BYTES 2000000
#define MIN_RSS_PART 10
// Blocks that came and went while the account was taken look like free memory.
#define MIN_DRIFTS 4
#define MAPPING_THRESHOLD_BYTES 131072
#define MAPPED_HEADER_BYTES 16

static const struct finding_kind trim = {
        "trim", "It lowers RSS from then on, and a peak only if that comes later.", PROOF_NONE};
static const struct finding_kind threshold = {
        "mapping_threshold", "Each large block then costs system calls and page faults.",
        PROOF_NONE};
static const struct finding_kind fast_bins = {
        "fast_bins", "Small blocks are then merged when they are freed.", PROOF_NONE};
static const struct finding_kind arenas = {
        "arenas", "Threads that share an arena may wait for each other.", PROOF_NONE};

static const struct {
	const char *allocator;
	const char *remedy;
} purges[] = {
        {"glibc", "call malloc_trim(0) once it is freed"},
        {"jemalloc", "set MALLOC_CONF=dirty_decay_ms:0, or call "
                     "mallctl(\"arena.4096.purge\", NULL, NULL, NULL, 0)"},
        {"tcmalloc",
         "set TCMALLOC_AGGRESSIVE_DECOMMIT=1, or call MallocExtension_ReleaseFreeMemory()"},
        {"mimalloc", "set MIMALLOC_PURGE_DELAY=0, or before version 2.1 MIMALLOC_DECOMMIT_DELAY=0"},
};

// A process at the moment when it had most to give back.
struct evidence {
	struct search *search;
	const struct process *process;
	struct account account;
	const char *when;
	bool is_after_peak; // and the report is about the peak
};

static const char *bytes(const struct evidence *evidence, uint64_t count)
{
	g_autofree char *text = bytes_text((int64_t)count);
	return search_text(evidence->search, "%s", text);
}

static bool is_notable(const struct evidence *evidence, uint64_t saving)
{
	return saving >= MAX(MIN_SAVING_BYTES,
	                     account_rss_bytes(&evidence->account) / MIN_RSS_PART) &&
	       saving / MIN_DRIFTS > evidence->account.drift_bytes;
}

static struct proposal proposal(const struct finding_kind *kind, enum certainty certainty,
                                uint64_t saving)
{
	return (struct proposal){.finding = {.kind = kind,
	                                     .certainty = certainty,
	                                     .saving_bytes = (int64_t)saving,
	                                     .advised = kind == &trim}};
}

static void propose_purge(const struct evidence *evidence)
{
	uint64_t saving =
	        evidence->account.bytes[RESIDENT_RELEASABLE] - evidence->account.top_bytes;
	for (size_t i = 0; is_notable(evidence, saving) && i < G_N_ELEMENTS(purges); i++)
		if (g_str_equal(purges[i].allocator, evidence->process->allocator))
			search_propose(
			        evidence->search, proposal(&trim, CERTAINTY_OBSERVED, saving),
			        "%s, %s keeps %s of free pages: %s%s", evidence->when,
			        purges[i].allocator, bytes(evidence, saving), purges[i].remedy,
			        evidence->is_after_peak ? " (the peak stays as it is)" : "");
}

// Freeing a mapped block raises the size from which glibc maps blocks, and that from which it
// lowers an arena's top. Returns whether that happened.
static bool propose_threshold(const struct evidence *evidence)
{
	bool was_raised = false;
	uint64_t unmapped_bytes = 0;
	const GArray *buckets = evidence->process->buckets;
	for (guint i = 0; i < buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
		if (bucket->max_requested < MAPPING_THRESHOLD_BYTES)
			continue;
		struct amount all = bucket_amount(bucket, VIEW_TOTAL);
		bool has_mapped = all.overhead_bytes > all.blocks * MAPPED_HEADER_BYTES / 2;
		was_raised |= has_mapped && all.blocks > bucket->blocks[VIEW_EXIT];
		if (all.overhead_bytes && !has_mapped &&
		    bucket->blocks[VIEW_PEAK] > bucket->blocks[VIEW_EXIT])
			unmapped_bytes += bucket_amount(bucket, VIEW_PEAK).usable_bytes -
			                  MIN(bucket_amount(bucket, VIEW_EXIT).usable_bytes,
			                      bucket_amount(bucket, VIEW_PEAK).usable_bytes);
	}
	uint64_t saving = MIN(MAX(unmapped_bytes, evidence->account.top_bytes),
	                      evidence->account.bytes[RESIDENT_RELEASABLE]);
	if (was_raised && is_notable(evidence, saving))
		search_propose(
		        evidence->search, proposal(&threshold, CERTAINTY_AT_MOST, saving),
		        "%s, %s is free because glibc stopped mapping large blocks once one was "
		        "freed: set MALLOC_MMAP_THRESHOLD_=%d",
		        evidence->when, bytes(evidence, saving), MAPPING_THRESHOLD_BYTES);
	return was_raised;
}

static void propose_fast_bins(const struct evidence *evidence)
{
	uint64_t saving = evidence->account.top_bytes;
	if (is_notable(evidence, saving))
		search_propose(
		        evidence->search, proposal(&fast_bins, CERTAINTY_AT_MOST, saving),
		        "%s, %s is free at the ends of thread arenas, where no trim reaches: "
		        "set GLIBC_TUNABLES=glibc.malloc.mxfast=0",
		        evidence->when, bytes(evidence, saving));
}

// One arena would still have grown to the heap's peak, and to the size of the largest.
static void propose_fewer_arenas(const struct evidence *evidence)
{
	const struct account *account = &evidence->account;
	uint64_t held = account->bytes[RESIDENT_LIVE] + account->bytes[RESIDENT_RELEASABLE] +
	                account->bytes[RESIDENT_PINNED];
	uint64_t peak = process_peak_footprint(evidence->process);
	uint64_t saving = MIN(held - MIN(peak, held), account->spread_bytes);
	if (account->thread_arenas && is_notable(evidence, saving))
		search_propose(evidence->search, proposal(&arenas, CERTAINTY_AT_MOST, saving),
		               "%s, %u arenas hold %s for a heap that never passed %s: set "
		               "MALLOC_ARENA_MAX=1",
		               evidence->when, account->thread_arenas + 1, bytes(evidence, held),
		               bytes(evidence, peak));
}

void find_trims(struct search *search)
{
	const struct table *table = search->table;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		struct moment moment =
		        resident_with_most(table, process, RESIDENT_RELEASABLE, MOMENT_COUNT);
		if (!moment.account.bytes[RESIDENT_RELEASABLE])
			continue;
		struct evidence evidence = {
		        search, process, moment.account,
		        search_when(search, process, moment.phrase),
		        table->query.view == VIEW_PEAK && moment.kind == MOMENT_EXIT &&
		                process_read_view(process, VIEW_PEAK) == VIEW_PEAK};
		propose_purge(&evidence);
		if (!g_str_equal(process->allocator, "glibc"))
			continue;
		if (!propose_threshold(&evidence))
			propose_fast_bins(&evidence);
		propose_fewer_arenas(&evidence);
	}
}
