// What the kernel has counted for this process, kept in the capture's header.
#pragma once

#include <stdint.h>

// Returns what the function does, and notes how much of the RSS the agent's libraries take.
const char *usage_load_libraries(const char *(*load)(void));
uint64_t usage_library_bytes(void);

void usage_note_start(void);
// At exit and before exec.
void usage_note_end(void);
