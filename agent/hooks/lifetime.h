// The start and the end of a process image.
#pragma once

#include <stdbool.h>

void malloc_hooks_start(void);
// Once the agent has started, and knows its settings.
void malloc_hooks_open(void);
void objc_hooks_start(void);

// Brings the capture up to date and trims it; counting may still go on. Returns false in a vfork
// child, which shares its parent's capture.
bool agent_finish(void);
