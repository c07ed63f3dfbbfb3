#include "agent/ledger/summit.h"

#include "agent/ledger/peak.h"
#include "agent/system/words.h"

#define MIN_BYTES (256 << 10)
// Parts of the peak.
#define MIN_HEIGHT_PART 8
#define MIN_RISE_PART 64
#define GREAT_RISE_PART 4
// Two summits are of one phase if the higher has all but this part of the lower.
#define ALIKE_PART 32
// Each uses up some 200 times what it takes, of which so much time can be saved.
#define REST_NS 2000000
#define REST_NS_PER_CHUNK 100000
#define REST_NS_PER_LIVE_BUCKET 3000
#define REST_NS_PER_KEPT_SUMMIT 4000000
#define SAVED_NS 400000000
// Once the slots are full, a bucket below this part of the heap is not worth a long search.
#define SLIGHT_PART (4 * RAW_SUMMIT_SLOTS)
#define SLIGHT_PROBES 3

static struct {
	uint64_t low_bytes; // since the last one
	uint64_t spent_until_ns;
	uint64_t fresh_bytes; // the height at which the time spent was last forgiven
	uint32_t count;
	struct raw_summit *kept[RAW_MAX_SUMMITS];
} summits;

static struct raw_summit draft;
static uint64_t draft_bucket_count;

void summit_reset(void)
{
	words_clear(&summits, sizeof summits);
}

void summit_note_point(struct raw_timed_point point)
{
	if (point.footprint_bytes < summits.low_bytes)
		store_relaxed(&summits.low_bytes, point.footprint_bytes);
}

bool summit_stands_out(int64_t footprint_bytes)
{
	int64_t peak = load_relaxed(&heap_total.peak_bytes);
	return footprint_bytes >= MIN_BYTES && footprint_bytes >= peak / MIN_HEIGHT_PART &&
	       footprint_bytes - (int64_t)load_relaxed(&summits.low_bytes) >= peak / MIN_RISE_PART;
}

// Ripples leave most of the saved time to a great rise. While the heap was far lower, they passed
// for great themselves, so what they spent then is forgiven.
bool summit_is_affordable(struct raw_timed_point point)
{
	if (point.footprint_bytes / GREAT_RISE_PART > summits.fresh_bytes) {
		summits.fresh_bytes = point.footprint_bytes;
		summits.spent_until_ns = point.time_ns;
	}
	int64_t great = load_relaxed(&heap_total.peak_bytes) / GREAT_RISE_PART + 1;
	int64_t rise = (int64_t)(point.footprint_bytes - summits.low_bytes);
	int64_t percent = rise < great ? rise * 100 / great : 100;
	return (int64_t)(summits.spent_until_ns - point.time_ns) <= SAVED_NS / 100 * percent;
}

static void add_bucket(uint32_t id, const struct raw_key *key, int64_t bytes)
{
	uint64_t hash = raw_key_hash(key);
	if (++draft_bucket_count > 2 * RAW_SUMMIT_SLOTS &&
	    sketch_size(bytes) < draft.point.footprint_bytes / SLIGHT_PART)
		sketch_add_within(draft.slots, RAW_SUMMIT_SLOTS, id, hash, bytes, SLIGHT_PROBES);
	else
		sketch_add(draft.slots, RAW_SUMMIT_SLOTS, id, hash, bytes);
}

static void add_chunk(uint32_t index)
{
	const struct chunk *chunk = &capture_chunks[index];
	bool is_wide = chunk->kind == RAW_CHUNK_WIDE_BUCKETS;
	if (!is_wide && chunk->kind != RAW_CHUNK_BUCKETS)
		return;
	size_t bytes = is_wide ? sizeof(struct raw_wide_bucket) : sizeof(struct raw_bucket);
	size_t used = load_acquire(&chunk->used_bytes);
	for (size_t at = sizeof(struct raw_chunk); at + bytes <= used; at += bytes) {
		uint32_t id = index * CHUNK_IDS + at / RAW_ID_UNIT;
		const struct raw_wide_bucket *bucket = capture_record(id);
		int64_t live = raw_live_footprint(capture.header, &bucket->blocks,
		                                  is_wide ? bucket->bytes : NULL);
		if (live)
			add_bucket(id, &bucket->blocks.key, live);
	}
}

// The bytes of the lower one that the higher lacks.
static uint64_t difference(const struct raw_summit *one, const struct raw_summit *other)
{
	bool is_lower = one->point.footprint_bytes < other->point.footprint_bytes;
	const struct sketch_slot *lower = (is_lower ? one : other)->slots;
	const struct sketch_slot *higher = (is_lower ? other : one)->slots;
	uint64_t bytes = 0;
	for (const struct sketch_slot *slot = lower; slot < lower + RAW_SUMMIT_SLOTS; slot++) {
		if (slot->bytes <= 0)
			continue;
		const struct sketch_slot *match =
		        &higher[sketch_place(higher, RAW_SUMMIT_SLOTS, slot->hash, SKETCH_PROBES)];
		int64_t common = match->hash == slot->hash && match->bytes > 0 ? match->bytes : 0;
		bytes += slot->bytes > common ? slot->bytes - common : 0;
	}
	return bytes;
}

static struct raw_summit *add_place(void)
{
	struct appender appender = {.kind = RAW_CHUNK_SUMMIT};
	if (!capture_add_chunk_slow(&appender))
		return NULL;
	struct raw_summit *summit = capture_record(capture_next_id(&appender));
	capture_commit(&appender, sizeof *summit);
	return summits.kept[summits.count++] = summit;
}

// Of the draft and the summit that is most like it, the higher stays. NULL if that is the other.
static struct raw_summit *find_place(void)
{
	struct raw_summit *nearest = NULL;
	uint64_t least = UINT64_MAX;
	for (uint32_t index = 0; index < summits.count; index++) {
		uint64_t bytes = difference(&draft, summits.kept[index]);
		if (bytes < least) {
			least = bytes;
			nearest = summits.kept[index];
		}
	}
	if (!nearest ||
	    (summits.count < RAW_MAX_SUMMITS && least > draft.point.footprint_bytes / ALIKE_PART))
		return add_place();
	return draft.point.footprint_bytes > nearest->point.footprint_bytes ? nearest : NULL;
}

// Threads that free each other's blocks have large counts that cancel only if they meet in a slot.
static bool is_plausible(void)
{
	uint64_t bytes = 0;
	for (size_t index = 0; index < RAW_SUMMIT_SLOTS; index++)
		bytes += draft.slots[index].bytes < 0 ? sketch_size(draft.slots[index].bytes) : 0;
	// A forked child's counts are changes to what it inherited.
	return capture.header->flags & RAW_FORKED
	               ? bytes <= (uint64_t)heap_total.peak_bytes
	               : bytes <= draft.point.footprint_bytes / ALIKE_PART;
}

void summit_take(struct raw_timed_point point)
{
	const struct raw_header *header = capture.header;
	uint32_t first = capture.inherited_ids / CHUNK_IDS,
	         end = load_acquire(&capture.chunk_count);
	store_relaxed(&summits.low_bytes, point.footprint_bytes);
	words_clear(&draft, sizeof draft);
	draft_bucket_count = 0;
	draft.point.footprint_bytes = point.footprint_bytes;
	draft.point.requested_bytes = point.requested_bytes;
	if (header->max_rss_bytes > header->agent_rss_bytes)
		draft.max_rss_bytes = header->max_rss_bytes - header->agent_rss_bytes;
	for (uint32_t index = first; index < end; index++)
		add_chunk(index);
	if (summits.spent_until_ns < point.time_ns)
		summits.spent_until_ns = point.time_ns;
	summits.spent_until_ns += REST_NS + (uint64_t)(end - first) * REST_NS_PER_CHUNK +
	                          draft_bucket_count * REST_NS_PER_LIVE_BUCKET +
	                          (uint64_t)summits.count * REST_NS_PER_KEPT_SUMMIT;
	struct raw_summit *place = is_plausible() ? find_place() : NULL;
	if (!place)
		return;
	words_copy(place, &draft, sizeof draft);
	store_release(&place->point.time_ns, point.time_ns);
}
