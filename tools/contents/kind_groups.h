// Makes a group and a bucket of the blocks of each kind and size. A request is known only where the
// type gives it.
#pragma once

#include "contents/block_kinds.h"

// Returns a heap that has not been read, and takes the addresses of the other. A group's source is
// the index of its bucket, which is appended to those of the process.
struct heap *kind_groups_make(const struct block_kinds *kinds, const uint32_t *kinds_of,
                              struct heap *linked, struct process *process, uint64_t page_bytes);
