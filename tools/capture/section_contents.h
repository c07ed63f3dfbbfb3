// The sections that hold what was read inside the blocks.
#pragma once

#include "capture/section.h"

void section_readings(struct codec *codec, void *process);
// These two come after the readings.
void section_containers(struct codec *codec, void *process);
void section_bucket_contents(struct codec *codec, void *bucket);
void section_type_by_offset(struct codec *codec, void *type);
