// The raw captures in a run's folder, read as one process tree.
#pragma once

#include "capture/capture.h"
#include "process/launch.h"

// Adds each capture with what its parent saw of its end. Follows no link in the folder. A program
// without a capture becomes a loss. So does an unreadable file, which also gives false. The root
// is NULL unless this process ran it.
bool tree_merge(struct capture_merger *merger, const char *folder, const struct launched *root);
// A capture file, or the folder of a tree.
bool tree_merge_path(struct capture_merger *merger, const char *path, GError **error);
