// A table's blocks as they were, and under each allocator model.
#pragma once

#include "analysis/table.h"
#include "common/allocator_model.h"

struct model_totals {
	struct figures recorded;
	struct figures modelled[ALLOCATOR_MODEL_COUNT];
};

struct model_totals model_totals_of(const struct table *table);
