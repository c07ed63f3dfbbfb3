// Blocks that outlive their neighbours, and so keep free memory resident.
#include "advice/kinds.h"
#include "analysis/resident.h"
#include "analysis/sites.h"
#include "base/number_text.h"
#include "base/order.h"
#include "base/word_map.h"

#define MIN_SAVING_BYTES 1000000
#define MIN_RSS_PART 20
#define NAMED_SITES 3
#define REMEDY "allocate them apart from shorter-lived blocks, or copy them; then trim"

static const struct finding_kind kind = {
        "pinning",
        "The allocator can give a page back only when every block on it is free. Allocate the "
        "survivors beforehand or in a pool, or copy them after the others are freed.",
        PROOF_NONE};

struct pinner {
	struct call call;
	struct residence residence;
};

static bool is_notable(const struct account *account, uint64_t saving)
{
	return saving >= MAX(MIN_SAVING_BYTES, account_rss_bytes(account) / MIN_RSS_PART) &&
	       saving > account->drift_bytes;
}

// The free memory only becomes releasable, and the blocks may pin other pages in their new place.
static struct proposal proposal(uint64_t saving)
{
	return (struct proposal){.finding = {.kind = &kind,
	                                     .certainty = CERTAINTY_AT_MOST,
	                                     .saving_bytes = (int64_t)saving}};
}

void find_pinning(struct search *search, const struct row *row)
{
	const struct table *table = search->table;
	if (row->figures.pinned_bytes < MIN_SAVING_BYTES || table->query.model)
		return;
	double saving = 0;
	struct account account = {0};
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct share share = row_share(row, i);
		const struct reading *reading = process_reading(share.process, table->query.view);
		const struct bucket_contents *contents =
		        process_contents(share.process, share.bucket, table->query.view);
		if (!reading || !contents || !contents->residence.pinned_bytes)
			continue;
		account = reading->account;
		saving += (double)share_figures(table, share).pinned_bytes *
		          (double)contents->residence.pinned_alone_bytes /
		          (double)contents->residence.pinned_bytes;
	}
	if (is_notable(&account, (uint64_t)saving))
		search_propose(search, proposal((uint64_t)saving),
		               "they keep free pages resident: allocate them apart");
}

static int compare_pinners(const void *left, const void *right)
{
	return ORDER(((const struct pinner *)right)->residence.pinned_bytes,
	             ((const struct pinner *)left)->residence.pinned_bytes);
}

// By site, from the one that pins most. The view may have none of their blocks.
static GArray *find_pinners(const struct table *table, const struct process *process,
                            enum view view)
{
	GArray *pinners = g_array_new(false, true, sizeof(struct pinner));
	g_auto(WordMap) numbers = {0};
	for (guint i = 0; i < process->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(process->buckets, struct bucket, i);
		const struct bucket_contents *contents = process_contents(process, bucket, view);
		if (!contents || !contents->residence.pinned_bytes)
			continue;
		struct call call = table_site(table, bucket);
		uint64_t number = word_map_intern(
		        &numbers, call_is_root(call) ? 0 : (uintptr_t)sites_at(table->sites, call),
		        pinners->len + 1);
		if (number > pinners->len)
			g_array_append_vals(pinners, &(struct pinner){.call = call}, 1);
		struct residence *sum =
		        &g_array_index(pinners, struct pinner, number - 1).residence;
		sum->blocks += contents->residence.blocks;
		sum->pinned_bytes += contents->residence.pinned_bytes;
		sum->pinned_alone_bytes += contents->residence.pinned_alone_bytes;
	}
	g_array_sort(pinners, compare_pinners);
	return pinners;
}

static const char *name_of(const struct search *search, struct call call)
{
	const char *name = table_call_name(search->table, call);
	const struct frame *frame =
	        call_is_root(call) ? NULL : call_frame(search->table->profile, call);
	if (!frame || !frame->file || !frame->line)
		return name;
	g_autofree char *file = g_path_get_basename(frame->file);
	return search_text(search, "%s (%s:%u)", name, file, frame->line);
}

// A site is promised only the pages that it alone keeps.
static void propose_sites(struct search *search, const struct process *process,
                          struct moment moment)
{
	g_autoptr(GArray) pinners = find_pinners(search->table, process, (enum view)moment.kind);
	const char *when = search_when(search, process, moment.phrase);
	g_autoptr(GString) sharers = g_string_new(NULL);
	uint64_t shared_bytes = 0;
	for (guint i = 0, proposed = 0, named = 0; i < pinners->len; i++) {
		struct pinner pinner = g_array_index(pinners, struct pinner, i);
		uint64_t alone = pinner.residence.pinned_alone_bytes;
		uint64_t shared = pinner.residence.pinned_bytes - alone;
		if (is_notable(&moment.account, alone) && proposed++ < NAMED_SITES) {
			g_autofree char *blocks = count_text((int64_t)pinner.residence.blocks);
			search_propose(search, proposal(alone),
			               "%s, the %s blocks of %s keep free pages resident: " REMEDY,
			               when, blocks, name_of(search, pinner.call));
		}
		shared_bytes += shared;
		if (shared > alone && shared > shared_bytes / MIN_RSS_PART &&
		    named++ <= NAMED_SITES)
			g_string_append_printf(sharers, "%s%s", sharers->len ? ", " : "",
			                       named > NAMED_SITES ? "others"
			                                           : name_of(search, pinner.call));
	}
	if (sharers->len && is_notable(&moment.account, shared_bytes))
		search_propose(
		        search, proposal(shared_bytes),
		        "%s, the blocks of %s share free pages that they keep resident: " REMEDY,
		        when, sharers->str);
}

void find_pinning_sites(struct search *search)
{
	const struct table *table = search->table;
	for (guint i = 0; i < table->processes->len; i++) {
		const struct process *process = table->processes->pdata[i];
		struct moment moment =
		        resident_with_most(table, process, RESIDENT_PINNED, MOMENT_HIGHEST);
		if (is_notable(&moment.account, moment.account.bytes[RESIDENT_PINNED]))
			propose_sites(search, process, moment);
	}
}
