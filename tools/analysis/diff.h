// What changed between two captures.
#pragma once

#include "analysis/table_build.h"

struct diff {
	struct table *before;
	struct table *after;
	// Each figure is after - before; rows are ranked by the size of their change in footprint.
	// A row has no shares, and its advice is what was advised before. The rest is after's.
	struct table changes;
	char **folds[2]; // the wrappers that each side took from the other
};

typedef struct table *table_builder(const struct profile *profile, const struct query *query,
                                    GError **error);

// The profiles must outlive the diff.
struct diff *diff_build(const struct profile *before, const struct profile *after,
                        const struct query *query, table_builder *build, GError **error);
void diff_free(struct diff *diff);
typedef struct diff Diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

bool diff_row_changed(const struct row *row);
