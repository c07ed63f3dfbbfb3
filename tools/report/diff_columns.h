// The columns that the rows of a diff have besides the usual ones.
#pragma once

#include "report/columns.h"

enum {
	DIFF_STATUS,
	DIFF_BEFORE,
	DIFF_AFTER,
	DIFF_PREDICTED,
	DIFF_OBTAINED,
	DIFF_FOLLOWED,
	DIFF_COLUMNS
};

extern const struct column diff_columns[DIFF_COLUMNS];
