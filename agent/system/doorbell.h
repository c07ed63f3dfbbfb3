// Asks `heapslack run` to read the heap, and waits for at most a second. Nothing else happens in
// the process: no signal, no new thread or descriptor, and no write to the heap.
#pragma once

#include "agent/system/compiler.h"
#include "common/reader_protocol.h"

#include <stdbool.h>

// Looks for the doorbell beside the capture. Returns whether someone listens.
bool doorbell_open(const char *capture_path);
// Returns false if nobody listens any more.
bool doorbell_ring(enum reading_moment moment);
// For a thread that is about to count. While the heap is being read, it waits too.
void doorbell_wait_if_rung(void);
