#include "tui/listing.h"

#include "analysis/row_match.h"
#include "base/order.h"
#include "report/text.h"

#include <string.h>

struct listing listing_new(void)
{
	return (struct listing){.rows = g_ptr_array_new(), .search = g_string_new(NULL)};
}

void listing_clear(struct listing *listing)
{
	g_clear_pointer(&listing->table, table_free);
	g_strfreev(listing->headline);
	g_ptr_array_unref(listing->rows);
	g_string_free(listing->search, true);
}

static bool row_matches(const struct row *row, const char *search)
{
	const char *texts[] = {row->function, row->type_name, row->frame ? row->frame->file : NULL,
	                       row->module ? row->module->name : NULL};
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		if (texts[i] && strcasestr(texts[i], search))
			return true;
	return false;
}

// Numbers fall and names rise, unless reversed. What is unknown comes last.
static int compare_rows(const void *left, const void *right, void *data)
{
	const struct listing *listing = data;
	const struct row *first = *(struct row *const *)left;
	const struct row *second = *(struct row *const *)right;
	int order = ORDER(first, second);
	if (listing->sort) {
		struct cell a = listing->sort->cell(first);
		struct cell b = listing->sort->cell(second);
		if (!a.known || !b.known)
			return b.known - a.known;
		order = a.text ? g_ascii_strcasecmp(a.text, b.text) : ORDER(b.number, a.number);
	}
	return listing->reversed ? -order : order;
}

void listing_update(struct listing *listing)
{
	g_autofree char *search = g_strstrip(g_strdup(listing->search->str));
	g_ptr_array_set_size(listing->rows, 0);
	for (uint32_t i = 0; i < listing->table->rows->len; i++) {
		struct row *row = &g_array_index(listing->table->rows, struct row, i);
		if (!*search || row_matches(row, search))
			g_ptr_array_add(listing->rows, row);
	}
	if (listing->sort || listing->reversed)
		g_ptr_array_sort_with_data(listing->rows, compare_rows, listing);
	listing->selected = 0;
}

void listing_set_table(struct listing *listing, struct table *table)
{
	g_autoptr(Table) last = listing->table;
	const struct row *selection = listing_selection(listing);
	bool follow = selection && last->query.by == table->query.by && listing->selected > 0;
	listing->table = table;
	g_strfreev(listing->headline);
	listing->headline = text_headline(table);
	listing_update(listing);
	if (!follow)
		return;
	g_autofree const struct row **matches = row_match(last, table);
	for (uint32_t i = 0; i < listing->rows->len; i++)
		if (matches[(struct row *)listing->rows->pdata[i] -
		            (struct row *)table->rows->data] == selection)
			listing->selected = (int)i;
}

void listing_move(struct listing *listing, int rows)
{
	int last = MAX((int)listing->rows->len - 1, 0);
	listing->selected = (int)CLAMP((int64_t)listing->selected + rows, 0, last);
}

const struct row *listing_selection(const struct listing *listing)
{
	return listing->rows->len ? listing->rows->pdata[listing->selected] : NULL;
}
