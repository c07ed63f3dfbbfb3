#pragma once

#include <glib.h>

// The agent that belongs to this executable, by a name that LD_PRELOAD can hold. The
// arguments are those of the program that will load it, or NULL.
char *agent_path_find(char *const *arguments, GError **error);
