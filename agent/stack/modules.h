// The loaded objects that frames lie in.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// The id of the object's note, which all loads of one file share; 0 on failure. Needs a quiet
// locked section.
uint32_t module_note(const struct dl_find_object *object);

// Differs for each load of an object; 0 until it is noted. Needs the lock.
uint32_t module_load_number(const void *link_map);

// Called as a watched block is freed. The loader frees an object's link map when it unloads it,
// whoever asked for that, and before it loads another in its place.
void module_forget(const void *block);
