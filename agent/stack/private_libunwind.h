// libunwind, in a loader namespace of its own. Linked in the usual way, it would hand its own
// liblzma and _Unwind_* functions to the program's plugins.
#pragma once

#include "agent/system/compiler.h"

#include <libunwind.h>
#include <stdbool.h>

// Not thread-safe, nor signal-safe: use it only in a quiet locked section.
struct private_libunwind {
	__typeof__(unw_create_addr_space) *create_addr_space;
	__typeof__(unw_set_caching_policy) *set_caching_policy;
	__typeof__(unw_init_remote) *init_remote;
	__typeof__(unw_step) *step;
	__typeof__(unw_get_reg) *get_reg;
	__typeof__(unw_is_signal_frame) *is_signal_frame;
	// Exported for users such as perf, but in no header.
	int (*dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip,
	                                 unw_dyn_info_t *table, unw_proc_info_t *procedure,
	                                 int need_unwind_info, void *argument);
};

INTERNAL struct private_libunwind libunwind;

// Returns NULL, or the loader's error.
const char *private_libunwind_load(void);
// Whether the address is in libunwind, or in a library that was loaded for it alone.
bool private_libunwind_holds(const void *address);
// Gives the start and the end of each of those, up to that many.
void private_libunwind_list(uint64_t (*bounds)[2], size_t most);
