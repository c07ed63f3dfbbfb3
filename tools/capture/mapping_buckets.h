// The program's own mappings, in both kinds of capture.
#pragma once

#include "capture/raw_reader.h"
#include "capture/section.h"

// From the loaded file, once its modules are known.
bool raw_mappings_fill(struct raw_reader *reader, GError **error);
void section_mappings(struct codec *codec, void *process);
