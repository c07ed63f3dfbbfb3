// What a reading says of a share's blocks. The heap was read near the view's moment and perhaps in
// part, so what was seen is scaled to the blocks that the view has.
#pragma once

#include "analysis/table.h"

struct inside {
	const struct reading *reading;          // NULL if none serves the view
	const struct bucket_contents *contents; // NULL if no block of the bucket was read
	double scale;                           // the share's blocks for each one that was read
	uint64_t duplicates;                    // scaled
};

// Of each of its buckets.
struct inside inside_of(struct share share, enum view view);

// The other moment at which the heap is read.
static inline enum view inside_other_view(enum view view)
{
	return view == VIEW_EXIT ? VIEW_PEAK : VIEW_EXIT;
}

// For blocks that have a type of words, the one that they had at that other moment; or NULL.
const struct type *inside_other_words(struct share share, enum view view);

static inline uint64_t inside_scaled(struct inside inside, uint64_t count)
{
	return (uint64_t)((double)count * inside.scale + 0.5);
}

static inline struct fill inside_fill(struct inside inside, uint32_t index)
{
	return g_array_index(inside.reading->fills, struct fill,
	                     inside.contents->fills.first + index);
}

// All of its figures, under the table's view and allocator model.
struct figures share_figures(const struct table *table, struct share share);
// Those of each of its buckets.
struct figures share_bucket_figures(const struct table *table, struct share share);

// The owner of most of the share's blocks; or NULL.
const struct owner *inside_owner(struct share share, enum view view);
// The shares, each cut into one for each of its owners. The table keeps the buckets that they need.
GArray *inside_split_by_owner(struct table *table, const GArray *shares);
// Sets each row's owner, and in a table by owner what hangs from it.
void inside_name_owners(struct table *table);

// An owner of some of a row's blocks.
struct held {
	const struct reading *reading;
	const struct owner *owner;
	int64_t footprint_bytes;
};

// struct held, the largest first. The caller frees the array.
GArray *inside_owners_of(const struct table *table, const struct row *row);
// The owner that holds every holder of this one; NULL at the top.
const struct owner *inside_parent(const struct reading *reading, const struct owner *owner);

// The entry in a node of the C++ library's maps, sets and lists; NULL for any other typing.
const struct member *typing_node_value(const struct typing *typing);

// The bytes before the entry, if a type of words is that of such a node of a tree; else 0.
uint64_t words_link_bytes(const struct type *type);

// The uses of a type's members, which lie together; NULL if they were not judged.
const struct member_use *inside_member_uses(const struct table *table,
                                            const struct reading *reading, const struct type *type,
                                            uint32_t *count);
// That of one member; or NULL.
const struct member_use *inside_member_use(const struct table *table, const struct reading *reading,
                                           const struct type *type, uint32_t member);
