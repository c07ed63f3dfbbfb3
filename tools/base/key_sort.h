// Sorts many records by a number, several times faster than by comparing them.
#pragma once

#include <glib.h>

// Each record begins with its key, a uint64_t. Those with equal keys are put in order by ties, or
// keep their order where that is NULL or finds them equal.
void key_sort(GArray *records, GCompareFunc ties);
