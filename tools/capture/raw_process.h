#pragma once

#include "capture/catalog.h"
#include "capture/raw_file.h"

// Adds the process of a raw capture, or on failure none. A forked child's parent is looked for
// beside the path.
bool raw_read(struct catalog *catalog, struct raw_file *file, const char *path, GError **error);
