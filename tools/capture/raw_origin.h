// What a forked child inherited, from the captures of its ancestors. Each of them is read once.
#pragma once

#include "capture/raw_reader.h"
#include "capture/raw_tally.h"

// Lets the reader follow ids into the capture that a child continues. The path is the child's.
bool raw_origin_find(struct raw_reader *reader, const char *path, GError **error);

// Adds the blocks that were live at the fork to the child's own tallies, which name stacks. Where
// a sibling has nearly the same, the process borrows from that one, and only the rest is added.
bool raw_origin_inherit(struct raw_reader *reader, struct tallies *all, GError **error);
