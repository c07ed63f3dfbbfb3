// Decides what a block of some size holds, from the clues along its chain.
#pragma once

#include "infer/chain.h"

// A clue, placed in the whole block.
struct sighting {
	const struct clue *clue;
	const struct link *link;
	struct source_type *type; // complete, and without array dimensions
	int64_t offset;           // SIGHTING_ANYWHERE when unknown
	bool conditional;
};

#define SIGHTING_ANYWHERE (-1)

// What one request is judged on.
struct inquiry {
	const struct link *last;
	uint64_t requested;
	bool is_range; // requested is only the largest of many sizes
	GArray *sightings;
	GPtrArray *readers; // struct type_reader of the frames with debug info, innermost first
};

#define FOR_EACH_SIGHTING(name, inquiry) \
	for (const struct sighting *name = (void *)(inquiry)->sightings->data; \
	     name && name < &g_array_index((inquiry)->sightings, struct sighting, \
	                                   (inquiry)->sightings->len); \
	     name++)

struct verdict {
	struct source_type *type;       // NULL if unknown, or known only by class
	const struct rtti_class *class; // if the vtable pointer decided
	const struct clue *clue;        // otherwise
	enum block_shape shape;
	uint64_t offset;
	bool offset_unknown;
	// Without a type: what the block is known to begin with, or NULL.
	struct source_type *prefix;
};

// Fills in the sightings and readers.
void inquiry_open(struct inquiry *inquiry);
void inquiry_close(struct inquiry *inquiry);
// The records that begin with type, in all of the inquiry's binaries. The caller frees the array.
GPtrArray *inquiry_extensions(const struct inquiry *inquiry, struct source_type *type);

// Whether a field keeps a pointer to records that begin a few bytes into the block.
bool sighting_skips_header(const struct sighting *sighting);
// Whether the size allows the sighted type at this offset, and in what shape.
bool inquiry_fit(const struct inquiry *inquiry, const struct sighting *sighting, uint64_t offset,
                 enum block_shape *shape);
struct verdict inquiry_decide(const struct inquiry *inquiry);
