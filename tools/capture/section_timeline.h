// The section of a finished capture that adds RSS and parts to the timeline's points.
#pragma once

#include "capture/section.h"

void section_timeline(struct codec *codec, void *process);
