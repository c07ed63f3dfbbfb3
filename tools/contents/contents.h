// Joins a heap that was read with the buckets and types of its process. Only counts remain.
#pragma once

#include "base/word_map.h"
#include "heap/reader.h"
#include "resolve/resolver.h"

// Sets the process's reading for the view, which is the peak or the exit. A group's source is a key
// of buckets_of_sources, whose values are 1 + the index of a bucket. The profile has been resolved.
void contents_join(struct resolver *resolver, struct profile *profile, struct process *process,
                   enum view view, struct heap *heap, const struct word_map *buckets_of_sources);

// The same for each struct process_heaps of a profile that came from raw captures. Frees the heaps.
void contents_join_all(struct resolver *resolver, struct profile *profile, GPtrArray *all_heaps);
