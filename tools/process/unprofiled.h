// What /proc says about a process that need not have the agent.
#pragma once

#include "model/profile.h"
#include "process/memory.h"

// Says in the process who it is.
bool unprofiled_describe(struct profile *profile, struct process *process, uint32_t pid,
                         GError **error);
// The folder through which its files are seen, if it has mounts of its own; otherwise NULL.
char *unprofiled_other_root(uint32_t pid);
// It stands still while no thread runs. 0 if it is not known.
uint64_t unprofiled_cpu_ns(uint32_t pid);
// False once the process has ended, or has run another program.
bool unprofiled_has_memory(const struct memory *memory);
