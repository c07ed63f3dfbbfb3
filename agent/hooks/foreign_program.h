// Programs that cannot load the agent. musl's loader refuses to start them with it, and a 32-bit
// one complains, so they are started without. Safe in the child of vfork.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// As execveat() finds it. For a script, the answer is its interpreter's.
bool program_is_foreign(int folder, const char *path);
// As execvp() finds it.
bool program_on_path_is_foreign(const char *name);

size_t environment_copy_bytes(char *const environment[]);
// A copy, in the room given, whose LD_PRELOAD lacks the agent.
char **environment_without_agent(char *const environment[], void *room);
