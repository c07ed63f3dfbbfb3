// Works out what a function does with the block that a call has just given it.
#pragma once

#include "infer/usage.h"

// Kept with the code. Of incoming, only the kind, argument and displacement matter.
const struct usage *usage_after_call(struct code *code, uint64_t return_address,
                                     struct handover incoming);
