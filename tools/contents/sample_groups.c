#include "contents/sample_groups.h"

#include "base/word_map.h"

#define MIN_AGREEING_SAMPLES 4

struct sample {
	uint32_t block;
	uint32_t bucket;
};

// What the samples of one group say of all of its blocks.
struct poll {
	const struct bucket *first;
	uint64_t samples;
	bool disagree;
	uint64_t pointers_end; // the offset after the last pointer in any of the blocks
};

static struct bucket *bucket_at(const struct process *process, uint32_t index)
{
	return &g_array_index(process->buckets, struct bucket, index);
}

// A block that has changed hands between the two listings is likely to have another size.
static GArray *match_samples(const struct heap *heap, const struct heap *samples,
                             const struct process *process)
{
	GArray *matches = g_array_new(false, false, sizeof(struct sample));
	for (uint32_t block = 0, sample = 0; block < heap->block_count; block++) {
		while (sample < samples->block_count &&
		       samples->starts[sample] < heap->starts[block])
			sample++;
		if (sample == samples->block_count ||
		    samples->starts[sample] != heap->starts[block] ||
		    heap_group_of(samples, sample)->footprint !=
		            heap_group_of(heap, block)->footprint)
			continue;
		uint64_t number = word_map_get(&process->buckets_of_ids,
		                               heap_group_of(samples, sample)->source);
		if (number)
			g_array_append_vals(matches, &(struct sample){block, (uint32_t)number - 1},
			                    1);
	}
	return matches;
}

static const struct type *type_of(const struct bucket *bucket)
{
	return bucket->typing ? bucket->typing->type : NULL;
}

static void take_polls(struct poll *polls, const struct heap *heap, const struct heap *linked,
                       const GArray *matches, const struct process *process)
{
	for (guint i = 0; i < matches->len; i++) {
		struct sample sample = g_array_index(matches, struct sample, i);
		const struct bucket *bucket = bucket_at(process, sample.bucket);
		struct poll *poll = &polls[heap->groups_of[sample.block]];
		poll->first = poll->first ?: bucket;
		poll->samples++;
		poll->disagree |= bucket->min_requested != poll->first->max_requested ||
		                  type_of(bucket) != type_of(poll->first) || bucket->asked;
	}
	for (uint32_t block = 0; block < heap->block_count; block++) {
		uint32_t end = linked->first_edges[block + 1];
		struct poll *poll = &polls[heap->groups_of[block]];
		if (end > linked->first_edges[block])
			poll->pointers_end =
			        MAX(poll->pointers_end,
			            (linked->edges[end - 1].word + UINT64_C(1)) * WORD_BYTES);
	}
}

// Copies are found only among blocks that are read to the same length, so a group keeps one.
static void follow_poll(struct group *group, struct bucket *bucket, const struct poll *poll)
{
	if (!poll->first || poll->disagree ||
	    poll->samples < MIN(MIN_AGREEING_SAMPLES, group->blocks) ||
	    poll->first->min_requested < MIN(poll->pointers_end, group->size))
		return;
	group->size = bucket->min_requested = bucket->max_requested = poll->first->min_requested;
	group->header_bytes = bucket->header_bytes = poll->first->header_bytes;
	group->doubt_bytes = 0;
	bucket->typing = type_of(poll->first) ? poll->first->typing : bucket->typing;
}

void sample_groups_split(struct heap *heap, const struct heap *linked, const struct heap *samples,
                         struct process *process)
{
	g_array_append_vals(heap->program_ranges, samples->program_ranges->data,
	                    samples->program_ranges->len);
	g_autoptr(GArray) matches = match_samples(heap, samples, process);
	g_autofree struct poll *polls = g_new0(struct poll, heap->groups->len + 1);
	take_polls(polls, heap, linked, matches, process);
	for (guint i = 0; i < heap->groups->len; i++)
		follow_poll(heap_group(heap, i), bucket_at(process, heap_group(heap, i)->source),
		            &polls[i]);
	g_auto(WordMap) groups = {0};
	for (guint i = 0; i < matches->len; i++) {
		struct sample sample = g_array_index(matches, struct sample, i);
		uint32_t whole = heap->groups_of[sample.block];
		uint32_t part = heap->groups_of[sample.block] =
		        word_map_intern_pair(&groups, whole, sample.bucket, heap->groups->len + 1) -
		        1;
		if (part == heap->groups->len) {
			struct group copy = *heap_group(heap, whole);
			copy.source = sample.bucket;
			copy.blocks = 0;
			g_array_append_val(heap->groups, copy);
		}
		heap_group(heap, whole)->blocks--;
		heap_group(heap, part)->blocks++;
	}
}
