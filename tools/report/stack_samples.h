// A table's blocks by site, callers and type, in as many samples as a reader will take.
#pragma once

#include "analysis/table.h"

#define MAX_SAMPLE_VALUES 12

enum sample_detail {
	SAMPLE_WHOLE,
	SAMPLE_SITE_ONLY, // it stands for several stacks
	SAMPLE_REST,      // it stands for several sites and types
};

struct stack_sample {
	struct call site;
	const char *type_name;
	enum sample_detail detail;
	int64_t values[MAX_SAMPLE_VALUES];
};

// The figures that are a sample's values.
struct sample_figures {
	size_t count;
	size_t offsets[MAX_SAMPLE_VALUES]; // in struct figures
};

// struct stack_sample, of those rows of the table. The caller frees the array.
GArray *stack_samples_of(const struct table *table, const GPtrArray *rows,
                         const struct sample_figures *figures);

// A copy with the same sums in at most that many samples. The lightest lose their callers, and if
// that is not enough, their sites.
GArray *stack_samples_fold(const struct table *table, GArray *samples, size_t limit);
