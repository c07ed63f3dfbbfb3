// Limits on a heap, and the rows to blame when one is exceeded.
#pragma once

#include "analysis/table.h"

// Bytes, or a percentage of some base.
struct limit {
	bool relative;
	double percent;
	uint64_t bytes;
};

// Reads a size as size_text_parse() does, or 2%, 0.5 % and the like.
bool limit_parse(const char *text, struct limit *limit, GError **error);

enum budget_kind {
	BUDGET_FOOTPRINT,
	BUDGET_SLACK,       // a percentage is of the footprint
	BUDGET_GROWTH,      // of the footprint; a percentage is of the baseline's
	BUDGET_UNREACHABLE, // at exit
	BUDGET_RSS,         // the highest of the whole run
	BUDGET_KINDS
};

struct verdict {
	enum budget_kind kind;
	struct limit limit;
	int64_t base_bytes;
	int64_t allowed_bytes;
	int64_t actual_bytes;
	// const struct row that add to the figure, largest first; NULL if within the limit.
	GPtrArray *culprits;
};

// For growth, the table holds a diff's changes. The base is what a percentage refers to.
struct verdict budget_judge(enum budget_kind kind, struct limit limit, const struct table *table,
                            int64_t base_bytes);
int64_t budget_figure(enum budget_kind kind, const struct figures *figures);
