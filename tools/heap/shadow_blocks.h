// Lists the live blocks of a profiled process from the agent's shadow.
#pragma once

#include "common/reader_protocol.h"
#include "heap/heap.h"

// A group's source is the id of its bucket in the raw capture. Stops at the deadline, a
// g_get_monotonic_time(), and says so in heap->lacks_blocks.
void shadow_list_blocks(const struct agent_directory *directory, bool has_glibc_headers,
                        const struct memory *memory, struct heap *heap, gint64 deadline);
