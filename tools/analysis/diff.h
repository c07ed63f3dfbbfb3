// What changed between two captures.
#pragma once

#include "analysis/table.h"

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

// The row had advice, and fell by more than noise would explain.
bool diff_row_followed_advice(const struct row *row);

// Over the rows that followed their advice.
struct savings {
	int64_t rows;
	int64_t predicted_bytes;
	int64_t obtained_bytes;
	// Blocks that left those rows may have gone into a pool elsewhere. As far as other rows
	// grew, their bytes count as moved and not as obtained.
	int64_t moved_bytes;
	bool upper_bound;
};

struct savings diff_savings(const struct table *changes);
