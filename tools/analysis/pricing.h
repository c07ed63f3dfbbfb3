// What a bucket's blocks cost, as measured or on another allocator.
#pragma once

#include "analysis/figures.h"
#include "common/allocator_model.h"
#include "layout/layout.h"
#include "model/profile.h"

// The model is NULL for measured figures. Under an Apple model, objects lose their hidden header,
// and taggable ones are no blocks at all: their figures are zero.
struct figures pricing_figures(struct layouts *layouts, const struct bucket *bucket, enum view view,
                               const struct allocator_model *model);

// The size of the bucket's blocks; their mean where the agent merged sizes.
uint64_t pricing_mean_request(const struct bucket *bucket, enum view view);

// How often a typed bucket's block of that size holds its type.
uint64_t pricing_elements(const struct bucket *bucket, uint64_t requested);

// The structs in a header's flexible last member.
struct tail {
	const struct type *element; // NULL if there are none
	uint64_t count;
	uint64_t declared; // that the header's own size includes
};

// NULL unless the type ends in a flexible array of structs.
const struct type *pricing_tail_element(const struct type *type);
// The bucket must have a type.
struct tail pricing_tail(const struct bucket *bucket, uint64_t requested);

// The type's size; under an Apple model, what class_getInstanceSize would say there.
uint64_t pricing_instance_bytes(const struct type *type, const struct allocator_model *model);

// Whether the model keeps the bucket's objects in tagged pointers.
bool pricing_is_tagged(const struct bucket *bucket, const struct allocator_model *model);

// What the model's allocator would be asked for, given one of the bucket's requests.
uint64_t pricing_request(const struct bucket *bucket, uint64_t requested,
                         const struct allocator_model *model);
