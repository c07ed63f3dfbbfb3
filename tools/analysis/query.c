#include "analysis/query.h"

const char *const view_names[] = {"peak", "exit", "total", "now", NULL};
