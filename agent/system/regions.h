// The agent's address space is a few large regions. Many small mappings between the program's
// would keep the kernel from merging those, and use up its limit on their number.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Zeroed whole pages. Returns their address, -errno or KERNEL_REFUSED.
long regions_take(size_t bytes);
void regions_give_back(void *pages, size_t bytes);
bool regions_hold(const void *address);
// Where the pointer to the latest struct agent_region is.
uintptr_t regions_list_address(void);
// Undoes what mlockall did to them.
void regions_unlock(void);
