// The memory of a process that the kernel or gcore has written to a file. Any bytes are safe.
#pragma once

#include "model/profile.h"
#include "process/memory.h"

// Also says in the process who it was. Code and constants, which a core leaves out, are read from
// the mapped files, under the sysroot if there is one. A core does not say what was in RAM, so a
// page stands as resident if it holds anything but zeros.
struct memory *memory_of_core(const char *path, const char *sysroot, struct profile *profile,
                              struct process *process, GError **error);
