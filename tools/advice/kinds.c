#include "advice/kinds.h"

// Changes are applied in this order, so those to members come before the reordering. Of two that
// save as much, the earlier is advised.
static const struct {
	row_finder *in_row;
	process_finder *in_processes;
	bool in_small_rows; // one edit reaches many rows, and it is their sum that counts
} kinds[] = {
        {.in_row = find_reorder, .in_small_rows = true},
        {.in_row = find_shave},
        {.in_row = find_use_slack},
        {.in_row = find_pool},
};

// How a language's runtime sizes its own blocks is not the user's to change.
static bool is_runtime_detail(const struct row *row)
{
	static const char *const runtimes[] = {"libc.so", "ld-linux", "libobjc.so",
	                                       "libgnustep-base.so"};
	for (size_t i = 0;
	     row->module && !typing_is_record(row->typing) && i < G_N_ELEMENTS(runtimes); i++)
		if (g_str_has_prefix(row->module->name, runtimes[i]))
			return true;
	return false;
}

void kinds_search_row(struct search *search, const struct row *row)
{
	bool matters =
	        row->figures.footprint_bytes >= search->notable_bytes && !is_runtime_detail(row);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].in_row && (matters || kinds[i].in_small_rows))
			kinds[i].in_row(search, row);
}

void kinds_search_processes(struct search *search)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].in_processes)
			kinds[i].in_processes(search);
}
