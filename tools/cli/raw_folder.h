// Where a run's processes write their raw captures. It stays if the run is killed.
#pragma once

#include <glib.h>

// A new folder next to the output, by its absolute path.
char *raw_folder_make(const char *output, GError **error);
// The value of HEAPSLACK_OUTPUT.
char *raw_folder_pattern(const char *folder);
// Removes the captures in it, and then the folder if it is empty.
void raw_folder_remove(const char *folder);
