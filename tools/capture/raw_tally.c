#include "capture/raw_tally.h"

#include "capture/bounds.h"

#define MAX_TALLIES (2 * LIMIT_BUCKETS)

struct tallies tallies_new(const struct raw_header *header)
{
	return (struct tallies){header, g_array_new(false, false, sizeof(struct tally)),
	                        g_array_new(false, false, sizeof(struct wide_bytes))};
}

void tallies_clear(struct tallies *all)
{
	g_array_unref(all->tallies);
	g_array_unref(all->wide_bytes);
}

bool tallies_add(void *context, uint32_t id, const struct raw_bucket *bucket,
                 const struct raw_byte_tally *bytes, GError **error)
{
	struct tallies *all = context;
	bool peak_kept = raw_changed_since_peak(bucket->epoch, all->header->peak_epoch,
	                                        all->header->peak_raised_epoch);
	int shift = bucket->key.traits & RAW_TRAIT_CARRY ? 32 : 0;
	struct tally tally = {
	        .stack = bucket->key.node,
	        .size = bucket->key.size,
	        .traits = bucket->key.traits,
	        .id = id,
	        .live = bucket->live,
	        .at_peak = peak_kept ? bucket->at_peak : bucket->live,
	        .allocated = (uint64_t)bucket->allocated << shift,
	        .short_lived = (uint64_t)bucket->short_lived << shift,
	};
	if (!tally.live && !tally.at_peak && !tally.allocated && !tally.short_lived && !bytes &&
	    !(tally.traits & TALLY_MARKS))
		return true;
	if (bytes) {
		struct wide_bytes wide;
		for (int i = 0; i < RAW_MEASURES; i++) {
			wide.of[VIEW_PEAK][i] = peak_kept ? bytes[i].at_peak : bytes[i].live;
			wide.of[VIEW_EXIT][i] = bytes[i].live;
			wide.of[VIEW_TOTAL][i] = bytes[i].allocated;
		}
		tally.wide = g_array_append_val(all->wide_bytes, wide)->len;
	}
	return g_array_append_val(all->tallies, tally)->len <= MAX_TALLIES || fail_too_large(error);
}
