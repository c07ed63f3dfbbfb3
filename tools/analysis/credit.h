// Whether advice was followed between two captures, and what that saved.
#pragma once

#include "analysis/table.h"

// Marks the rows of a diff that followed one of their findings, and notes where the number of
// blocks changed.
void credit_fill(struct table *changes);

// Of the finding that was followed; if none was, of the advice. The row has an earlier side.
int64_t credit_predicted_bytes(const struct row *change);
// NULL if nothing was followed.
const char *credit_followed_text(const struct row *change);
// What following its advice saved the row, on as many blocks as it had before; else 0.
int64_t credit_obtained_bytes(const struct row *change);

// Over the rows that followed their advice.
struct savings {
	int64_t rows;
	int64_t predicted_bytes;
	int64_t obtained_bytes;
	int64_t moved_bytes; // into pools, and so not obtained
	bool upper_bound;
};

struct savings credit_savings(const struct table *changes);
