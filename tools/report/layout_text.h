// A type's offsets, byte map and best order, as text.
#pragma once

#include "analysis/finding.h"
#include "layout/layout.h"

#include <stdio.h>

// The first finding about the span's member; or NULL.
const struct finding *layout_text_finding(struct findings findings, const struct span *span);

// The findings about its members are drawn in.
void layout_text_print(FILE *out, struct layouts *layouts, const struct type *type,
                       struct findings findings);
