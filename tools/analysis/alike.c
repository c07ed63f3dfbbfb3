#include "analysis/alike.h"

#include "analysis/inside.h"
#include "analysis/objc_sites.h"
#include "base/progress.h"
#include "base/word_map.h"

#include <xxhash.h>

#define SHARES_PER_STEP 65536

// All that the figures, the row and the advice of a share depend on. It has no padding.
struct likeness {
	const struct process *process;
	const struct typing *typing;
	const struct amount *irregular;
	const struct bucket_contents *contents;
	const struct type *other_words;
	const struct frame *frame; // of the site; NULL at a root
	uint64_t min_requested, max_requested;
	uint64_t blocks, short_lived_blocks;
	uint32_t alignment, slack_bytes;
	uint16_t overhead_bytes, header_bytes;
	uint32_t traits;
};

static struct likeness likeness_of(const struct table *table, struct share share, struct call site)
{
	const struct bucket *bucket = share.bucket;
	enum view view = table->query.view;
	uint32_t traits = bucket->resized | bucket->asked << 1 | bucket->taggable << 2 |
	                  bucket->unsized << 3 | bucket->read_views << 4 |
	                  (site.stack == STACK_CUT) << 6;
	if (table->sites->objc_modules)
		traits |= objc_sites_is_internal(table->sites, bucket) << 7 |
		          objc_sites_is_gnu_only(table->sites, bucket) << 8;
	return (struct likeness){
	        .process = share.process,
	        .typing = bucket->typing,
	        .irregular = bucket->irregular,
	        .contents = process_contents(share.process, bucket, view),
	        .other_words = inside_other_words(share, view),
	        .frame = call_is_root(site) ? NULL : call_frame(table->profile, site),
	        .min_requested = bucket->min_requested,
	        .max_requested = bucket->max_requested,
	        .blocks = bucket->blocks[view],
	        .short_lived_blocks = view == VIEW_TOTAL ? bucket->short_lived_blocks : 0,
	        .alignment = bucket->alignment,
	        .slack_bytes = bucket->slack_bytes,
	        .overhead_bytes = bucket->overhead_bytes,
	        .header_bytes = bucket->header_bytes,
	        .traits = traits,
	};
}

struct merger {
	const struct table *table;
	GArray *merged;     // struct share
	GArray *likenesses; // one for each
	WordMap numbers;    // the hash of a likeness -> 1 + its index
};

// The index of the share that stands for this one.
static uint32_t merge(struct merger *merger, struct share share, struct call site)
{
	guint fresh = merger->merged->len;
	if (merger->table->query.by != BY_STACK) {
		struct likeness own = likeness_of(merger->table, share, site);
		uint64_t index = word_map_intern(&merger->numbers, XXH3_64bits(&own, sizeof(own)),
		                                 fresh + 1) -
		                 1;
		if (index < fresh &&
		    !memcmp(&own, &g_array_index(merger->likenesses, struct likeness, index),
		            sizeof(own)))
			return (uint32_t)index;
		g_array_append_val(merger->likenesses, own);
	}
	g_array_append_vals(merger->merged,
	                    &(struct share){.process = share.process, .bucket = share.bucket}, 1);
	return fresh;
}

GArray *alike_merge(struct table *table, const GArray *shares)
{
	GArray *merged = g_array_new(false, false, sizeof(struct share));
	g_autoptr(GArray) likenesses = g_array_new(false, false, sizeof(struct likeness));
	struct merger merger = {table, merged, likenesses, {0}};
	g_autofree struct placed {
		struct bucket_stack from;
		uint32_t share;
	} *placed = g_new(struct placed, shares->len);
	for (guint i = 0; i < shares->len; i++) {
		if ((i + 1) % SHARES_PER_STEP == 0)
			progress_step("grouping", i, shares->len);
		struct share share = g_array_index(shares, struct share, i);
		struct call site = table_site(table, share.bucket);
		placed[i] =
		        (struct placed){{share.bucket->stack, site}, merge(&merger, share, site)};
		g_array_index(merged, struct share, placed[i].share).bucket_count++;
	}
	word_map_clear(&merger.numbers);

	struct bucket_stack *stacks = g_new(struct bucket_stack, shares->len);
	g_ptr_array_add(table->memory, stacks);
	g_autofree uint32_t *next = g_new(uint32_t, merged->len);
	for (guint i = 0, first = 0; i < merged->len; i++) {
		struct share *share = &g_array_index(merged, struct share, i);
		share->stacks = &stacks[next[i] = first];
		first += share->bucket_count;
	}
	for (guint i = 0; i < shares->len; i++)
		stacks[next[placed[i].share]++] = placed[i].from;
	return merged;
}
