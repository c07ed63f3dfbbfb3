#include "advice/kinds.h"

// Changes are applied in this order, so those to members come before the reordering. Of two that
// save as much, the earlier is advised.
static const struct {
	row_finder *in_row;
	process_finder *in_processes;
	bool in_small_rows; // one edit reaches many rows, and it is their sum that counts
	bool in_objects;    // the program decides what objects hold, if not how they are stored
} kinds[] = {
        {.in_row = find_members},         {.in_row = find_reorder, .in_small_rows = true},
        {.in_row = find_small_container}, {.in_row = find_duplicates, .in_objects = true},
        {.in_row = find_spare_capacity},  {.in_row = find_shave},
        {.in_row = find_use_slack},       {.in_row = find_pool},
};

// How a language's runtime sizes its own blocks is not the user's to change.
static bool is_runtime_detail(const struct row *row)
{
	static const char *const runtimes[] = {"libc.so", "ld-linux", "libstdc++.so", "libobjc.so",
	                                       "libgnustep-base.so"};
	for (size_t i = 0;
	     row->module && !typing_is_record(row->typing) && i < G_N_ELEMENTS(runtimes); i++)
		if (g_str_has_prefix(row->module->name, runtimes[i]))
			return true;
	return false;
}

void kinds_search_row(struct search *search, const struct row *row)
{
	bool is_large = row->figures.footprint_bytes >= search->notable_bytes;
	bool is_object = row_type(row) && row_type(row)->kind == TYPE_OBJC_CLASS;
	bool is_own = is_large && !is_runtime_detail(row);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].in_row && (is_own || (is_large && is_object && kinds[i].in_objects) ||
		                        kinds[i].in_small_rows))
			kinds[i].in_row(search, row);
}

void kinds_search_processes(struct search *search)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].in_processes)
			kinds[i].in_processes(search);
}
