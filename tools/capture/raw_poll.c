#include "capture/raw_poll.h"

#include "base/word_map.h"

struct counting {
	const struct raw_header *header;
	struct word_map numbers; // 1 + the index in sums, by the hash of a key
	GArray *sums;            // struct key_sum
	uint64_t requested_bytes;
};

struct key_sum {
	uint64_t hash;
	uint64_t bytes;
	uint32_t id;
};

// One thread's frees cancel another's allocations, so equal keys are added up first.
static bool count_bucket(void *context, uint32_t id, const struct raw_bucket *bucket,
                         const struct raw_byte_tally *tallies, G_GNUC_UNUSED GError **error)
{
	struct counting *counting = context;
	if (!bucket->live)
		return true;
	uint64_t hash = raw_key_hash(&bucket->key);
	uint64_t index = word_map_intern(&counting->numbers, hash, counting->sums->len + 1) - 1;
	if (index == counting->sums->len)
		g_array_append_vals(counting->sums, &(struct key_sum){hash, 0, id}, 1);
	g_array_index(counting->sums, struct key_sum, index).bytes +=
	        (uint64_t)raw_live_footprint(counting->header, bucket, tallies);
	counting->requested_bytes +=
	        tallies ? tallies[RAW_REQUESTED].live
	                : (uint64_t)(int32_t)bucket->live * (bucket->key.size & UINT16_MAX);
	return true;
}

bool raw_poll_read(struct raw_file *file, struct raw_poll *poll)
{
	const struct raw_header *header = &file->header;
	g_autoptr(GArray) sums = g_array_new(false, false, sizeof(struct key_sum));
	struct counting counting = {.header = header, .sums = sums};
	bool is_read = raw_file_visit(file, count_bucket, &counting, NULL);
	word_map_clear(&counting.numbers);

	struct sketch_slot slots[TIMELINE_MAX_PARTS] = {0};
	uint64_t footprint = 0;
	for (guint i = 0; i < sums->len; i++) {
		struct key_sum sum = g_array_index(sums, struct key_sum, i);
		footprint += sum.bytes;
		if (sum.bytes)
			sketch_add(slots, TIMELINE_MAX_PARTS, sum.id, sum.hash, (int64_t)sum.bytes);
	}
	poll->slots = g_array_new(false, false, sizeof(struct sketch_slot));
	for (size_t i = 0; i < TIMELINE_MAX_PARTS; i++)
		if (slots[i].bytes)
			g_array_append_val(poll->slots, slots[i]);

	// Samples, and a forked child's changes, do not add up to the heap. Nor do counts that
	// were read while they changed.
	bool is_whole = !header->sample_bytes && !(header->flags & RAW_FORKED) &&
	                counting.requested_bytes <= footprint && footprint <= INT64_MAX;
	struct raw_timed_point latest = header->timed.latest;
	poll->point = (struct timeline_point){
	        .footprint_bytes = is_whole ? footprint : latest.footprint_bytes,
	        .requested_bytes = is_whole ? counting.requested_bytes : latest.requested_bytes,
	        .kind = POINT_POLL};
	return is_read;
}

void raw_poll_clear(void *poll)
{
	g_clear_pointer(&((struct raw_poll *)poll)->slots, g_array_unref);
}
