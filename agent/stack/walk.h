// Names the current stack, stepping only through the frames that changed since the last walk.
#pragma once

#include "agent/stack/walker.h"

// Those of the function that called the one this is inlined into.
ALWAYS_INLINE struct registers registers_of_caller(void)
{
	return (struct registers){
	        .pc = (uintptr_t)__builtin_return_address(0),
	        .sp = (uintptr_t)__builtin_dwarf_cfa(),
	        .fp = *(uintptr_t *)__builtin_frame_address(0),
	};
}

bool walker_init(struct walker *walker);
void walker_forget_unloaded(struct walker *walker);
// For a stack that is not in the cache. The name is that variant's, and valid until the next walk.
struct stack_name *walker_walk(struct walker *walker, const struct registers *at, uint64_t variant);
// Puts the stack that has just been walked into the cache.
void walker_remember(struct walker *walker, const struct registers *at, uint64_t variant,
                     const struct stack_name *name, uint64_t allocation_number);
