// Checks the type of one clue against the size of the request, and against the types it may be
// part of.
#pragma once

#include "infer/request.h"

// Whether the size allows the clue's type at this offset, and in what shape.
bool fit_request(const struct request *request, const struct placed_clue *placed, uint64_t offset,
                 enum block_shape *shape);
