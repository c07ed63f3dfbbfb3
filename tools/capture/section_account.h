#pragma once

#include "capture/section.h"

// Of a process, after its readings.
void section_accounts(struct codec *codec, void *process);
