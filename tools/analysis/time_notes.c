#include "analysis/time_notes.h"

#include "analysis/ranking.h"
#include "analysis/timeline.h"
#include "base/number_text.h"
#include "base/order.h"

#define NAMED_SITES 3
#define NAMED_PART 50
// In a shorter run, growth is mostly a program that builds its data.
#define LONG_RUN_NS UINT64_C(5000000000)

static void append_site(GString *text, const struct row *site, const char *sign, int64_t bytes)
{
	g_string_append(text, site->function);
	if (site->frame && site->frame->file) {
		g_autofree char *file = g_path_get_basename(site->frame->file);
		g_string_append_printf(text, " (%s:%u)", file, site->frame->line);
	}
	g_autofree char *amount = bytes_text(bytes);
	g_string_append_printf(text, " %s%s", sign, amount);
}

char *time_notes_describe_point(const struct table *table, uint32_t point)
{
	const struct timeline_point *at = &table->timeline->points[point];
	g_autofree char *heap = bytes_text((int64_t)at->footprint_bytes);
	g_autofree char *time = duration_text(at->time_ns);
	GString *text = g_string_new(NULL);
	g_string_printf(text, "%s at %s", heap, time);
	g_autoptr(GArray) sites = timeline_sites_at(table, point);
	for (guint i = 0; i < MIN(sites->len, NAMED_SITES); i++) {
		const struct row *site = &g_array_index(sites, struct row, i);
		int64_t bytes = site->figures.footprint_bytes;
		if (!i || (uint64_t)bytes >= at->footprint_bytes / NAMED_PART)
			append_site(g_string_append(text, i ? ", " : ", made of "), site, "",
			            bytes);
	}
	return g_string_free(text, false);
}

static void note_next_peak(struct table *table)
{
	const struct next_peak *next = table->next_peak;
	g_autofree char *own = bytes_text(next->phase_saving_bytes);
	g_autofree char *gained = bytes_text(next->saving_bytes);
	g_autofree char *point = time_notes_describe_point(table, next->point);
	table_add_note(table, NOTE_WARNING, "next_peak",
	               "the changes take %s from the peak's phase, but lower the peak of the whole "
	               "run by only %s. The next peak is %s",
	               own, gained, point);
}

static int compare_growths(const void *left, const void *right)
{
	return ORDER(series_growth_bytes((*(const struct row *const *)right)->series),
	             series_growth_bytes((*(const struct row *const *)left)->series));
}

// Also names the sites that have no blocks in the view. Unasked, it leaves out slight growth.
static void note_growth(struct table *table, bool is_asked)
{
	const GArray *rows = table->timeline->rows;
	g_autoptr(GPtrArray) growing = g_ptr_array_new();
	for (guint i = 0; i < rows->len; i++) {
		struct row *row = &g_array_index(rows, struct row, i);
		if (row->series && row->series->keeps_growing)
			g_ptr_array_add(growing, row);
	}
	g_ptr_array_sort(growing, compare_growths);
	g_autoptr(GString) text = g_string_new(NULL);
	int64_t least_bytes = is_asked ? 0 : table->census.peak_footprint_bytes / NAMED_PART;
	guint named = 0;
	for (; named < MIN(growing->len, NAMED_SITES); named++) {
		const struct row *row = growing->pdata[named];
		if (series_growth_bytes(row->series) < least_bytes)
			break;
		append_site(g_string_append(text, named ? ", " : ""), row, "+",
		            series_growth_bytes(row->series));
	}
	if (growing->len > named)
		g_string_append(text, "; --sort growth shows more");
	if (named)
		table_add_note(table, NOTE_REMARK, "growth", "Kept growing: %s", text->str);
}

static bool knows_growth(const struct table *table)
{
	for (guint i = 0; table->timeline && i < table->timeline->rows->len; i++) {
		const struct row *row = &g_array_index(table->timeline->rows, struct row, i);
		if (row->series && row->series->has_levels)
			return true;
	}
	return false;
}

void time_notes_add(struct table *table)
{
	if (table->next_peak)
		note_next_peak(table);
	bool is_asked = table->query.sort && g_str_equal(table->query.sort->name, "growth");
	if (table->timeline && table->query.by == BY_SITE &&
	    (is_asked || table->timeline->process->duration_ns >= LONG_RUN_NS))
		note_growth(table, is_asked);
	if (is_asked && !knows_growth(table))
		table_add_note(
		        table, NOTE_WARNING, "growth_unknown",
		        "growth is unknown, so the rows rank by footprint. It needs one process "
		        "that heapslack run or top has watched for some 20 ms, and no --by owner");
}
