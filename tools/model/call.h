// Walks a stack outwards one frame at a time, inlined frames included:
//
//	for (; !call_is_root(call); call = call_caller(profile, call))
#pragma once

#include "model/profile.h"

struct call {
	uint32_t stack; // STACK_WHOLE or STACK_CUT past the outermost frame
	uint32_t depth; // index into the frames of the stack's location
};

static inline bool call_is_root(struct call call)
{
	return call.stack < STACK_ROOTS;
}

// The functions below take no root.

static inline const struct location *call_location(const struct profile *profile, struct call call)
{
	uint32_t location = g_array_index(profile->stacks, struct stack, call.stack).location;
	return &g_array_index(profile->locations, struct location, location);
}

static inline const struct frame *call_frame(const struct profile *profile, struct call call)
{
	return &call_location(profile, call)->frames[call.depth];
}

static inline struct call call_caller(const struct profile *profile, struct call call)
{
	if (call.depth + 1 < call_location(profile, call)->frame_count)
		return (struct call){call.stack, call.depth + 1};
	return (struct call){g_array_index(profile->stacks, struct stack, call.stack).caller, 0};
}
