#pragma once

#include "agent/stack/walk.h"

typedef long system_call(long number, long a, long b, long c, long d, long e, long f);

// Makes and records an mmap, munmap or mremap that came through syscall().
long mmap_system_call(system_call *next, long number, const long arguments[6],
                      struct registers caller);
