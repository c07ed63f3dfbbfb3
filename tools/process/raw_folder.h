// Where a run's processes write their raw captures. It stays if the run is killed.
#pragma once

#include <glib.h>

// A new scratch folder OUTPUT.raw-XXXXXX.HASH, by its real path. It is next to the output only if
// no other place can be written.
char *raw_folder_make(const char *output, char *const *arguments, GError **error);
// The value of HEAPSLACK_OUTPUT.
char *raw_folder_pattern(const char *folder);
// For a folder that stays: makes a link of its name next to the output.
void raw_folder_link(const char *folder, const char *output);
// The newest folder that a run with this output has left or is using; NULL if there is none.
char *raw_folder_find(const char *output);
// Removes the captures in it, and then the folder if it is empty.
void raw_folder_remove(const char *folder);
