#include "report/columns.h"
#include "report/grid.h"
#include "report/safe_text.h"
#include "report/text.h"

#include <inttypes.h>
#include <math.h>

#define STACK_LINES 12
#define TYPE_WIDTH 60
#define STRAY_BYTES 0.8

static char *site_text(const char *function, const struct frame *frame)
{
	if (frame && frame->file) {
		g_autofree char *file = g_path_get_basename(frame->file);
		return frame->line ? g_strdup_printf("%s  %s:%u", function, file, frame->line)
		                   : g_strdup_printf("%s  %s", function, file);
	}
	return g_strdup(function);
}

char *text_call(const struct table *table, struct call call)
{
	const char *name = table_call_name(table, call);
	if (call_is_root(call))
		return g_strdup(name);
	const struct frame *frame = call_frame(table->profile, call);
	const struct module *module = call_location(table->profile, call)->module;
	if (frame->function && !frame->file && module)
		return g_strdup_printf("%s  %s", name, module->name);
	return site_text(name, frame);
}

// For one block. A mean is marked, unless few blocks stray from one size class.
static char *each_text(const struct row *row, int64_t bytes)
{
	int64_t blocks = row->figures.blocks;
	double mean = (double)bytes / (double)blocks;
	int64_t class = (int64_t)mean / 8 * 8;
	bool stray = row->min_requested == row->max_requested && mean - (double)class < STRAY_BYTES;
	int64_t each = stray && bytes % blocks ? class : llround(mean);
	bool mixed = (row->min_requested + 15) / 16 != (row->max_requested + 15) / 16;
	const char *mark = bytes && (mixed || (bytes % blocks && !stray)) ? "~" : "";
	g_autofree char *number =
	        each < 100000 ? g_strdup_printf("%" PRId64, each) : bytes_text(each);
	return g_strconcat(mark, number, NULL);
}

static char *asked_text(const struct row *row)
{
	// The 16-byte class is that of the object alone, so its hidden header is shown apart.
	const struct figures *figures = &row->figures;
	int64_t headers = figures_object_header_bytes(figures);
	if (headers > 0 && headers % figures->blocks == 0) {
		g_autofree char *payload = each_text(row, figures->requested_bytes - headers);
		return g_strdup_printf("%s+%" PRId64, payload, headers / figures->blocks);
	}
	if (row->min_requested < row->max_requested && row->max_requested < 1000)
		return g_strdup_printf("%" PRIu64 "-%" PRIu64, row->min_requested,
		                       row->max_requested);
	return each_text(row, row->figures.requested_bytes);
}

char *text_saving(const struct row *row)
{
	g_autofree char *bytes = bytes_text(row->advice.saving_bytes);
	return g_strconcat(row->advice.upper_bound && row->advice.saving_bytes ? "<" : "", bytes,
	                   NULL);
}

char *text_change(const struct table *table, const struct row *row)
{
	GString *text = g_string_new(NULL);
	const struct figures *figures = &row->figures;
	if (table->query.view == VIEW_TOTAL && 2 * figures->short_lived_blocks >= figures->blocks)
		g_string_append_printf(text, "[%.0f%% short-lived] ",
		                       100.0 * (double)figures->short_lived_blocks /
		                               (double)figures->blocks);
	if (row->asked)
		g_string_append(text, "[size asked: slack may be in use] ");
	g_string_append(text, row->advice.text ?: "");
	return g_strchomp(g_string_free(text, false));
}

static char *error_text(const struct row *row)
{
	return row->sampling_variance > 0 ? column_text(column_named("sampling_error_bytes"), row)
	                                  : NULL;
}

// What the row is of, which is never spilled.
char *text_subject(const struct table *table, const struct row *row)
{
	switch (table->query.by) {
	case BY_TYPE:
		return g_strdup(row->type_name ?: "(type unknown)");
	case BY_MODULE:
		return g_strdup(row->module ? row->module->name : "(no module)");
	default:
		return row->function ? site_text(row->function, row->frame) : g_strdup("(several)");
	}
}

void text_add_stack(struct grid *grid, const struct table *table, const struct row *row)
{
	struct call call = table_site(table, row->shares[0].bucket);
	int lines = 0;
	while (!call_is_root(call) && !call_is_root(call = call_caller(table->profile, call)))
		if (lines++ < STACK_LINES)
			grid_take_note(grid, text_call(table, call));
	if (lines > STACK_LINES)
		grid_take_note(grid, g_strdup_printf("and %d more frames", lines - STACK_LINES));
	if (call.stack == STACK_CUT)
		grid_take_note(grid, text_call(table, call));
}

static void print_rest(FILE *out, const struct table *table, size_t shown, int64_t shown_bytes)
{
	if (shown >= table->rows->len)
		return;
	g_autofree char *rows = count_text((int64_t)(table->rows->len - shown));
	g_autofree char *bytes = bytes_text(table->totals.footprint_bytes - shown_bytes);
	paragraph_print(out, 0, 2, "and %s more with %s; --top N shows them", rows, bytes);
}

void text_print_rows(FILE *out, const struct table *table, const GArray *indexes)
{
	enum grouping by = table->query.by;
	const struct grid_column titles[] = {
	        {"#", false, 0},
	        {"SAVES", false, 0},
	        {"TOTAL", false, 0},
	        {"+/-", false, 5},
	        {"BLOCKS", false, 4},
	        {"ASKED", false, 3},
	        {"16-BYTE", false, 2},
	        {"COSTS", false, 1},
	        {by == BY_TYPE     ? "TYPE"
	         : by == BY_MODULE ? "MODULE"
	                           : "SITE",
	         true, 0},
	        {by == BY_TYPE ? "SITE" : "TYPE", true, 6},
	        {"CHANGE", true, 7},
	};
	struct grid *grid = grid_new(titles, G_N_ELEMENTS(titles));
	int64_t shown_bytes = 0;
	for (guint i = 0; i < indexes->len; i++) {
		guint index = g_array_index(indexes, guint, i);
		const struct row *row = &g_array_index(table->rows, struct row, index);
		const struct figures *figures = &row->figures;
		shown_bytes += figures->footprint_bytes;
		grid_take(grid, g_strdup_printf("%u", index + 1));
		grid_take(grid, text_saving(row));
		grid_take(grid, bytes_text(figures->footprint_bytes));
		grid_take(grid, error_text(row));
		grid_take(grid, count_text(figures->blocks));
		grid_take(grid, asked_text(row));
		grid_take(grid, each_text(row, figures->round16_bytes));
		grid_take(grid, each_text(row, figures->footprint_bytes));
		grid_take(grid, text_subject(table, row));
		if (by == BY_TYPE)
			grid_take(grid,
			          row->function ? site_text(row->function, row->frame) : NULL);
		else
			grid_take(grid, safe_text_fit(row->type_name, TYPE_WIDTH));
		grid_take(grid, text_change(table, row));
		if (by == BY_STACK)
			text_add_stack(grid, table, row);
	}
	grid_print(grid, out);
	print_rest(out, table, indexes->len, shown_bytes);
}

void text_print_classes(FILE *out, const struct table *table, size_t count, bool numbered)
{
	static const struct grid_column titles[] = {
	        {"#", false, 0},           {"SAVES", false, 0},   {"Objective-C", true, 0},
	        {"TOTAL", false, 3},       {"OBJECTS", false, 0}, {"INSTANCE", false, 0},
	        {"16-BYTE", false, 0},     {"WASTE16", false, 2}, {"HEADER", false, 4},
	        {"MALLOC_SIZE", false, 1}, {"CHANGE", true, 5},
	};
	struct grid *grid = grid_new(titles, G_N_ELEMENTS(titles));
	size_t next = 0;
	int64_t shown_bytes = 0;
	for (size_t shown = 0; shown < count && next < table->rows->len; next++) {
		const struct row *row = &g_array_index(table->rows, struct row, next);
		const struct figures *figures = &row->figures;
		if (!row->type_name && !numbered)
			continue;
		shown++;
		shown_bytes += figures->footprint_bytes;
		grid_take(grid, numbered ? g_strdup_printf("%zu", next + 1) : NULL);
		grid_take(grid, numbered ? text_saving(row) : NULL);
		grid_take(grid, g_strdup(row->type_name ?: "(not objects)"));
		grid_take(grid, bytes_text(figures->footprint_bytes));
		grid_take(grid, count_text(figures->blocks));
		grid_take(grid, column_text(column_named("instance_size"), row));
		grid_take(grid, each_text(row, figures->round16_bytes));
		grid_take(grid, bytes_text(figures->slack16_bytes));
		grid_take(grid, row->type_name && !numbered
		                        ? count_text(figures_object_header_bytes(figures) /
		                                     figures->blocks)
		                        : NULL);
		grid_take(grid, each_text(row, figures->usable_bytes));
		grid_take(grid, numbered ? text_change(table, row) : NULL);
	}
	grid_print(grid, out);
	if (!numbered)
		return;
	// The header is the same for every class, and its column has made way for the advice.
	print_rest(out, table, next, shown_bytes);
	int64_t header_bytes = figures_object_header_bytes(&table->totals);
	if (header_bytes > 0 && table->census.objects)
		paragraph_print(out, 0, 2,
		                "MALLOC_SIZE includes a hidden header of %" PRId64
		                " bytes before each object.",
		                header_bytes / table->census.objects);
}
