// The start and the end of a process image.
#pragma once

#include <stdbool.h>

// Brings the capture up to date and trims it; counting may still go on. Returns false in a vfork
// child, which shares its parent's capture.
bool agent_finish(void);
