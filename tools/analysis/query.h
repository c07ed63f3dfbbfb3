// What the user asks of a profile.
#pragma once

#include "model/bucket.h"

struct allocator_model;
struct sort_key;

// Each has its row in grouping.c.
enum grouping {
	BY_SITE,
	BY_TYPE,
	BY_CLASS,
	BY_SIZE,
	BY_MODULE,
	BY_STACK,
	BY_OWNER,
	GROUPING_COUNT
};

// As on the command line; ends with NULL.
extern const char *const view_names[];

struct query {
	enum grouping by;
	enum view view;
	const struct sort_key *sort;         // NULL for the view's own order
	const struct allocator_model *model; // NULL for measured figures
	const char *process;                 // a pid, a name or "all"; NULL for the largest peak
	const char *filter;
	char **fold; // further wrapper names
	bool no_fold;
};
