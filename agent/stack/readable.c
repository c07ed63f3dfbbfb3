#include "agent/stack/readable.h"

#include "agent/system/kernel.h"
#include "agent/system/libc.h"

#include <pthread.h>

// A stack pointer further than this below the known part is taken to be on another stack.
#define MAX_GAP_BYTES (4 << 20)
#define MAX_MAIN_GAP_BYTES (128 << 20) // the kernel keeps that much free

// Less than glibc's thread descriptor, and more than all that lies above it on the stack.
#define DESCRIPTOR_WORDS 224
#define MAX_ABOVE_DESCRIPTOR_BYTES (16 << 20)
#define MIN_STACK_BYTES 16384

extern void *__libc_stack_end;

static struct window page_window(uintptr_t address)
{
	return (struct window){address & -SMALL_PAGE_BYTES,
	                       SMALL_PAGE_BYTES - sizeof(uintptr_t) + 1};
}

// A stack that the program supplies has no guard page, and what lies below it may be unmapped at
// any time. The descriptor has the stack's start and size side by side, at a place that varies. A
// wrong find can only make the agent more careful.
static uintptr_t find_floor(uintptr_t descriptor)
{
	const uintptr_t *words = (const uintptr_t *)descriptor;
	uintptr_t floor = 0;
	for (size_t index = 0; index + 1 < DESCRIPTOR_WORDS; index++) {
		uintptr_t start = words[index], bytes = words[index + 1];
		if (start > floor && start < descriptor - SMALL_PAGE_BYTES &&
		    bytes >= MIN_STACK_BYTES &&
		    start + bytes - descriptor < MAX_ABOVE_DESCRIPTOR_BYTES)
			floor = start;
	}
	return floor;
}

// glibc puts a thread's descriptor at the top of its stack. pthread_getattr_np would give the
// bounds, but it allocates, locks and opens a file.
static void find_own_stack(void)
{
	bool is_main = libc_is_first_thread();
	struct window top = page_window(is_main ? (uintptr_t)__libc_stack_end : pthread_self());
	this_thread.stack_floor = is_main ? 0 : find_floor(pthread_self());
	this_thread.stack_start = top.start;
	this_thread.stack_bytes = top.bytes;
}

NOINLINE struct window window_around_slow(uintptr_t sp)
{
	if (!this_thread.stack_bytes)
		find_own_stack();
	bool is_main = window_holds(window_of_own_stack(), (uintptr_t)__libc_stack_end);
	while (this_thread.stack_start > this_thread.stack_floor && sp < this_thread.stack_start &&
	       this_thread.stack_start - sp <= (is_main ? MAX_MAIN_GAP_BYTES : MAX_GAP_BYTES)) {
		if (!kernel_can_read(this_thread.stack_start - SMALL_PAGE_BYTES)) {
			this_thread.stack_floor = this_thread.stack_start;
			break;
		}
		this_thread.stack_start -= SMALL_PAGE_BYTES;
		signal_fence();
		this_thread.stack_bytes += SMALL_PAGE_BYTES;
	}
	// The word below SP was just written by a call, or belongs to the agent's own frame.
	return window_holds(window_of_own_stack(), sp) ? window_of_own_stack()
	                                               : page_window(sp - sizeof sp);
}

NOINLINE struct window window_move_slow(uintptr_t address)
{
	if (window_holds(window_of_own_stack(), address))
		return window_of_own_stack();
	return kernel_can_read(address) ? page_window(address) : (struct window){0};
}
