// A process that the agent samples has buckets for few of its blocks. The others are walked, and
// have buckets only while the heap is read, so that the samples get their owners and duplicates.
#pragma once

#include "heap/heap.h"
#include "model/profile.h"

// Moves each sampled block of the heap to a group of the agent's bucket. linked has the same blocks
// with their pointers.
void sample_groups_split(struct heap *heap, const struct heap *linked, const struct heap *samples,
                         struct process *process);
