// A type's offsets, byte map and best order, as text.
#pragma once

#include "layout/layout.h"

#include <stdio.h>

void layout_text_print(FILE *out, struct layouts *layouts, const struct type *type);
