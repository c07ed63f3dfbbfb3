#pragma once

#include <glib.h>

// An empty array with room for that many elements, which it does not clear. A large one asks for
// huge pages: page faults would otherwise take a third of a report's time.
GArray *large_array_new(guint element_bytes, guint capacity);
