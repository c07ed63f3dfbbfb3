// What a bucket's blocks cost, as measured or on another allocator.
#pragma once

#include "analysis/table.h"
#include "common/allocator_model.h"
#include "layout/layout.h"

// The model is NULL for measured figures. Under an Apple model, objects lose their hidden header,
// and taggable ones are no blocks at all: their figures are zero.
struct figures pricing_figures(struct layouts *layouts, const struct bucket *bucket, enum view view,
                               const struct allocator_model *model);

// The size of the bucket's blocks; their mean where the agent merged sizes.
uint64_t pricing_mean_request(const struct bucket *bucket, enum view view);

// How often a typed bucket's block of that size holds its type.
uint64_t pricing_elements(const struct bucket *bucket, uint64_t requested);

// The type's size; under an Apple model, what class_getInstanceSize would say there.
uint64_t pricing_instance_bytes(const struct type *type, const struct allocator_model *model);

// Whether the model keeps the bucket's objects in tagged pointers.
bool pricing_is_tagged(const struct bucket *bucket, const struct allocator_model *model);

// What the model's allocator would be asked for, given one of the bucket's requests.
uint64_t pricing_request(const struct bucket *bucket, uint64_t requested,
                         const struct allocator_model *model);

// The footprint of the table's blocks under each of allocator_models.
void pricing_model_footprints(const struct table *table, int64_t footprints[ALLOCATOR_MODEL_COUNT]);

// How many of the table's objects Apple would keep in a tagged pointer.
int64_t pricing_taggable_blocks(const struct table *table);

// Adds what the reader must know of the table's model to its warnings.
void pricing_add_caveats(struct table *table);

struct model_totals {
	struct figures recorded;
	struct figures modelled[ALLOCATOR_MODEL_COUNT];
};

// The table's blocks as they were, and under each allocator model.
struct model_totals pricing_model_totals(const struct table *table);
