#include "analysis/table.h"

const char *const grouping_names[] = {"site", "type", "class", "size", "module", "stack", NULL};
const char *const view_names[] = {"peak", "exit", "total", NULL};
