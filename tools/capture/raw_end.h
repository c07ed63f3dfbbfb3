// How a raw capture's process ended, and the memory that it had.
#pragma once

#include "capture/capture.h"

bool raw_ended_in_exec(const struct raw_header *header);
// Joins what the agent saw with what others did.
void raw_end_read(struct process *process, const struct raw_header *header, struct process_end end);
