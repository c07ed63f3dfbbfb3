// What a heap is made of, in a fixed number of slots however many buckets it has.
//
// Each bucket has a slot to itself while there is room. After that it shares the smallest slot
// nearby, and one of the two stands for both, with a chance in proportion to its bytes. So the
// total is exact, large buckets are nearly so, and any set of small ones gets a fair estimate.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SKETCH_PROBES 16

struct sketch_slot {
	uint32_t id;   // 0 in an unused slot
	uint32_t hash; // of the key, which several ids may have
	int64_t bytes;
};

static inline uint64_t sketch_mix(uint64_t word)
{
	word = (word ^ word >> 31) * UINT64_C(0x9e3779b97f4a7c15);
	return (word ^ word >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static inline uint64_t sketch_size(int64_t bytes)
{
	return bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes;
}

// The slot with that hash, or else a free one, or else the smallest that it may have.
static inline size_t sketch_place(const struct sketch_slot *slots, size_t count, uint32_t hash,
                                  int probes)
{
	size_t index = (size_t)((uint64_t)hash * count >> 32), smallest = index;
	for (int probe = 0; probe < probes; probe++) {
		if (!slots[index].id || slots[index].hash == hash)
			return index;
		if (sketch_size(slots[index].bytes) < sketch_size(slots[smallest].bytes))
			smallest = index;
		index = index + 1 < count ? index + 1 : 0;
	}
	return smallest;
}

// The hash is from sketch_mix(). The bytes may be negative.
static inline void sketch_add_within(struct sketch_slot *slots, size_t count, uint32_t id,
                                     uint64_t hash, int64_t bytes, int probes)
{
	struct sketch_slot *slot =
	        &slots[sketch_place(slots, count, (uint32_t)(hash >> 32), probes)];
	uint64_t both = sketch_size(slot->bytes) + sketch_size(bytes);
	uint64_t draw = (uint64_t)((unsigned __int128)both * (uint32_t)sketch_mix(hash) >> 32);
	if (!slot->id || draw < sketch_size(bytes)) {
		slot->id = id;
		slot->hash = (uint32_t)(hash >> 32);
	}
	slot->bytes = (int64_t)((uint64_t)slot->bytes + (uint64_t)bytes);
}

static inline void sketch_add(struct sketch_slot *slots, size_t count, uint32_t id, uint64_t hash,
                              int64_t bytes)
{
	sketch_add_within(slots, count, id, hash, bytes, SKETCH_PROBES);
}
