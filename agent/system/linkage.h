// The loaded objects' symbol tables. For start-up, while there is one thread.
#pragma once

#include <stdbool.h>

// The link map of the object that holds the address, or NULL. For any time and thread.
const void *module_at(const void *address);

bool agent_image_holds(const void *address);

// dlsym(RTLD_NEXT, name), which is asked only if it will succeed. A failure would allocate its
// message, and the next dlsym free it; that sends a preload which finds its own next free on first
// use into endless recursion.
void *linkage_find_next(const char *name);

// Makes later lookups pass over the agent's symbols of those names.
void linkage_hide_exports(bool (*is_to_be_hidden)(const char *name));
// Repoints references that are already bound to the agent.
void linkage_rebind_imports(bool (*find_replacement)(const char *name, void **replacement));
// Repoints the references to that name of the library, in any namespace, that holds the address.
void linkage_replace_import(const void *address, const char *name, void *replacement);
bool linkage_is_imported(const char *name);
