// Checks the size of a container's block against its element, and lays the block out.
#pragma once

#include "infer/containers.h"
#include "types/type_layout.h"

// Without evidence. Its type is NULL if the request does not fit.
struct typing container_typing(struct profile *profile, struct type_layouts *layouts,
                               const struct container *container, const struct bucket *bucket);
