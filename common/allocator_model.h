// What a request costs on each allocator, from its size-class rules. No allocation, no I/O.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ALLOCATOR_MODEL_COUNT 9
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
	struct block_cost (*cost)(uint64_t requested, uint64_t alignment);
};

extern const struct allocator_model allocator_models[ALLOCATOR_MODEL_COUNT];

// NULL when no model has that name. Case is ignored.
const struct allocator_model *allocator_model_find(const char *name);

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
