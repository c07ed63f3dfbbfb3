// System calls that leave errno alone, are no cancellation points, are not seen by the host's own
// interposers, and are not made at all if the host's seccomp filter forbids them.
#pragma once

#include "agent/system/sandbox.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

// The smallest page of any supported kernel.
#define SMALL_PAGE_BYTES 4096

// An error that none of the agent's calls has otherwise.
#define KERNEL_REFUSED (-ECANCELED)

// Returns the result, -errno, or KERNEL_REFUSED.
#define kernel(name, ...) KERNEL_SIX(kernel_try, SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
// For a call that a library is about to make, or that must follow another.
#define kernel_allows(name, ...) \
	KERNEL_SIX(sandbox_allows, SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_SIX(function, number, a, b, c, d, e, f, ...) \
	function(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long kernel_try(long number, long a, long b, long c, long d, long e, long f);
// Asks no filter.
long kernel_call(long number, long a, long b, long c, long d, long e, long f);

uint64_t kernel_limit(int resource);
bool kernel_tags_memory(void);
uint64_t kernel_clock_ns(int clock);
// An address to ask mmap for, far from where it puts the program's mappings. Left to itself, it
// would pick a hole that the program has just made, and may be about to fill with MAP_FIXED.
uintptr_t kernel_place_apart(size_t bytes);
// Private memory that mlockall does not lock. Returns its address, -errno or KERNEL_REFUSED.
long kernel_map(size_t bytes);
void kernel_expect_locked_mappings(void);
// Whether the agent may take that much more address space: a quarter of any limit stays free.
bool kernel_can_spare(size_t bytes);
// False also where the sandbox leaves no way to find out.
bool kernel_can_read(uintptr_t address);
// Makes the kernel back a zeroed page, so that a full disk is an answer here and not a SIGBUS
// later. Returns 0, -errno or KERNEL_REFUSED.
long kernel_reserve_page(void *page);
