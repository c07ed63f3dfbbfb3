// Takes back exports that the loader has already seen. For start-up, while there is one thread.
#pragma once

#include <stdbool.h>

// Makes later lookups pass over the agent's symbols of those names.
void linkage_hide_exports(bool (*is_to_be_hidden)(const char *name));
// Repoints references that are already bound to the agent.
void linkage_rebind_imports(bool (*find_replacement)(const char *name, void **replacement));
bool linkage_is_imported(const char *name);
