// The loaded objects that frames lie in.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// The id of the object's note, written on first use; 0 on failure. Needs a quiet locked section.
uint32_t module_note(const struct dl_find_object *object);

// Whether the note still describes the object. Needs the lock.
bool module_is_noted_as(const void *link_map, uint32_t note);

// Called as a watched block is freed. The loader frees an object's link map when it unloads it,
// whoever asked for that, and before it loads another in its place.
void module_forget(const void *block);
