// The size classes of the allocator that really served a process. A model is believed only as far
// as the sizes that were measured bear it out.
#pragma once

#include "common/allocator_model.h"
#include "model/profile.h"

// The model for the bucket's blocks and for smaller ones. Where no known version agrees, its
// classes are those that were measured. NULL if the allocator only repeats each request.
const struct allocator_model *own_model_of(const struct process *process,
                                           const struct bucket *bucket);
