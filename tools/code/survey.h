// Runs a whole function to a fixed point, to learn what its registers hold at each call.
#pragma once

#include "code/machine.h"

// The machine just before the call that returns to return_address, from a pass over the whole
// function. False if the function is too large, or that call was not reached.
bool survey_before_call(struct machine *machine, struct body *body, uint64_t return_address);
