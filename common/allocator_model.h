// What a request costs on each allocator, from its size-class rules. No allocation, no I/O.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ALLOCATOR_MODEL_COUNT 9
#define ALLOCATOR_VERSION_COUNT 10
#define SCUDO_HEADER_BYTES 16
#define SCUDO_MAPPED_HEADER_BYTES 64
// No address space holds more, and no model overflows up to here. Larger requests are clamped.
#define ALLOCATOR_MODEL_MAX_REQUEST (UINT64_C(1) << 56)

struct block_cost {
	uint64_t usable_bytes;   // the most that the same block could hold
	uint64_t overhead_bytes; // the allocator's header
};

struct allocator_model {
	const char *name;
	const char *version; // what the rules describe: "glibc 2.36"
	bool apple;          // Objective-C objects follow Apple's runtime
	struct block_cost (*cost)(const struct allocator_model *model, uint64_t requested,
	                          uint64_t alignment);
	uint64_t page_bytes;
	// What tells the versions of one allocator apart.
	uint64_t large_bytes; // where its size classes end
	bool coarse;          // large blocks grow in steps of many pages
};

// Those that users can name, for pages of 4 KiB.
extern const struct allocator_model allocator_models[ALLOCATOR_MODEL_COUNT];

// NULL when no model has that name. Case is ignored.
const struct allocator_model *allocator_model_find(const char *name);

// One of allocator_models, or NULL, on a machine with such pages. 0 stands for 4 KiB.
const struct allocator_model *allocator_model_for_pages(const struct allocator_model *model,
                                                        uint64_t page_bytes);

// The ALLOCATOR_VERSION_COUNT models of allocators that a profiled process may have had.
const struct allocator_model *allocator_versions(uint64_t page_bytes);
// The first with that name, or NULL.
const struct allocator_model *allocator_version_find(const char *name, uint64_t page_bytes);

// The alignment is a power of two, or 0 for malloc's own.
struct block_cost allocator_model_cost(const struct allocator_model *model, uint64_t requested,
                                       uint64_t alignment);

// The largest request that costs less than this one; 0 when none does.
uint64_t allocator_model_class_below(const struct allocator_model *model, uint64_t requested,
                                     uint64_t alignment);

static inline uint64_t block_cost_footprint(struct block_cost cost)
{
	return cost.usable_bytes + cost.overhead_bytes;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit * unit;
}
