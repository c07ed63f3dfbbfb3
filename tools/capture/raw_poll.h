// What a raw capture says of its process's heap at this moment.
#pragma once

#include "capture/raw_file.h"
#include "model/timeline.h"

struct raw_poll {
	struct timeline_point point; // without RSS or parts
	GArray *slots;               // struct sketch_slot, by the ids of buckets; may be NULL
};

// Reads the buckets alone. The caller clears the poll, also after a failure.
bool raw_poll_read(struct raw_file *file, struct raw_poll *poll);
void raw_poll_clear(void *poll);
