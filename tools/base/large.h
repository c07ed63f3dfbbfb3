// Memory for arrays that may hold millions of items. The largest ask for huge pages: touching them
// page by page would take longer than filling them.
#pragma once

#include <glib.h>

// Zeroed; for g_free.
void *large_alloc(size_t count, size_t item_bytes);
#define LARGE_NEW(type, count) ((type *)large_alloc(count, sizeof(type)))

// Empty, with room for that many items.
GArray *large_array_new(guint item_bytes, guint count);
