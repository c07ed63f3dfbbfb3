// Unwind tables can be wrong, and a fiber's stack ends without notice, so a walk reads only
// memory that is known to be readable.
#pragma once

#include "agent/system/thread.h"

struct window {
	uintptr_t start;
	uintptr_t bytes; // a word that starts within them is readable
};

struct window window_around_slow(uintptr_t sp);
// Moves the window to the address; an empty one means that it cannot be read.
struct window window_move_slow(uintptr_t address);

ALWAYS_INLINE bool window_holds(struct window window, uintptr_t address)
{
	return address - window.start < window.bytes;
}

ALWAYS_INLINE struct window window_of_own_stack(void)
{
	return (struct window){this_thread.stack_start, this_thread.stack_bytes};
}

ALWAYS_INLINE struct window window_around(uintptr_t sp)
{
	struct window own = window_of_own_stack();
	return likely(window_holds(own, sp)) ? own : window_around_slow(sp);
}

ALWAYS_INLINE bool window_read(struct window *window, uintptr_t address, uintptr_t *word)
{
	if (unlikely(!window_holds(*window, address)) &&
	    !(*window = window_move_slow(address)).bytes)
		return false;
	*word = *(const uintptr_t *)address;
	return true;
}
