// System calls that leave errno alone, are no cancellation points, and are not seen by the host's
// own interposers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

// The smallest page of any supported kernel.
#define SMALL_PAGE_BYTES 4096

// Returns the result, or -errno.
#define kernel(name, ...) KERNEL_SIX(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_SIX(number, a, b, c, d, e, f, ...) \
	kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long kernel_call(long number, long a, long b, long c, long d, long e, long f);

uint64_t kernel_limit(int resource);
uint64_t kernel_clock_ns(int clock);
// Whether the agent may take that much more address space: a quarter of any limit stays free.
bool kernel_can_spare(size_t bytes);
bool kernel_can_read(uintptr_t address);
// Makes the kernel back a zeroed page, so that a full disk is an answer here and not a SIGBUS
// later.
bool kernel_reserve_page(void *page);
