// Sorts the groups that have no type into those that are taken to hold the same thing.
#pragma once

#include "contents/join.h"

// A larger record is likely to have arrays in it, whose words cannot be narrowed one by one.
#define MAX_PLAIN_BYTES 256

// Records of one class, or of one site and size; or arrays from one call.
struct family {
	const char *name;
	const void *maker; // the class or the site
	uint64_t size;     // of one record or element
	bool size_varies;
	GArray *groups;
};

#define FOR_EACH_GROUP(index, family) \
	for (const uint32_t *index = (const void *)(family)->groups->data; \
	     index < &g_array_index((family)->groups, uint32_t, (family)->groups->len); index++)

// struct family, for the blocks that have records or elements of a known size. The caller frees
// the array.
GPtrArray *families_find(const struct join *join);

// Without the rounding that a program which asks for its blocks' sizes may use.
static inline uint64_t asked_bytes(const struct join *join, uint32_t group)
{
	return MIN(heap_group(join->heap, group)->size, join_bucket(join, group)->max_requested);
}

static inline bool word_use_is_wide(const struct word_use *use)
{
	return use->magnitude_bits > UINT32_MAX;
}
