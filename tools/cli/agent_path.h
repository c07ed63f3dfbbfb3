#pragma once

#include <glib.h>

// The agent that belongs to this executable, by a name that LD_PRELOAD can hold.
char *agent_path_find(GError **error);
