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
	BY_MAPPING, // of the program's own mappings, not of blocks
	GROUPING_COUNT
};

// As on the command line: by enum view, then "now", then NULL.
extern const char *const view_names[];

struct query {
	enum grouping by;
	enum view view;
	bool is_now;                         // the exit view was asked for by that name
	const struct sort_key *sort;         // NULL for the view's own order
	const struct allocator_model *model; // NULL for measured figures
	const char *process;                 // a pid, a name or "all"; NULL for the largest peak
	const char *filter;
	char **fold; // further wrapper names
	bool no_fold;
};

static inline const char *query_view_name(const struct query *query)
{
	return view_names[query->is_now && query->view == VIEW_EXIT ? VIEW_COUNT : query->view];
}
