#include "analysis/ranking.h"

#include "base/key_sort.h"
#include "base/order.h"

static int64_t saving(const struct row *row)
{
	return row->advice.saving_bytes;
}

bool saving_matters(const struct table *table, int64_t saving_bytes)
{
	return saving_bytes > 0 && saving_bytes >= table->totals.footprint_bytes / MATTERING_PART;
}

static int64_t footprint(const struct row *row)
{
	return row->figures.footprint_bytes;
}

static int64_t waste(const struct row *row)
{
	return figures_waste_bytes(&row->figures);
}

static int64_t resident(const struct row *row)
{
	return figures_resident_bytes(&row->figures);
}

// A root holds all below it, which says little.
static int64_t retained(const struct row *row)
{
	return row->is_member ? row->retained_bytes : footprint(row);
}

static int64_t growth(const struct row *row)
{
	return series_growth_bytes(row->series);
}

const struct sort_key sort_keys[] = {
        {"saving", "saving_bytes", saving}, {"footprint", "footprint_bytes", footprint},
        {"waste", "waste_bytes", waste},    {"resident", "resident_bytes", resident},
        {"growth", "growth_bytes", growth}, {0},
};

// A sure saving comes before an equal upper bound.
static struct rank rank_saving(const struct row *row, int64_t bytes)
{
	return (struct rank){bytes * 2 + !(bytes && advice_is_upper_bound(&row->advice)),
	                     footprint(row)};
}

static struct rank rank_as_asked(const struct table *table, const struct row *row)
{
	const struct sort_key *key = table->query.sort;
	// What keeps growing comes before what has grown and stopped.
	if (key->value == growth && row->series && row->series->keeps_growing)
		return (struct rank){INT64_MAX, growth(row)};
	return key->value == saving ? rank_saving(row, saving(row))
	                            : (struct rank){key->value(row), footprint(row)};
}

static struct rank rank_as_usual(const struct table *table, const struct row *row)
{
	if (table->query.by == BY_OWNER)
		return (struct rank){retained(row), footprint(row)};
	// Leaks and churn rank by their size.
	if (table->query.view != VIEW_PEAK || table->query.by == BY_MAPPING)
		return (struct rank){footprint(row), 0};
	return rank_saving(
	        row, table_audit(table) || saving_matters(table, saving(row)) ? saving(row) : 0);
}

void table_sort(struct table *table)
{
	rows_sort(table->rows, table->query.sort ? rank_as_asked : rank_as_usual, table);
}

struct ranked_row {
	uint64_t key; // falls as the first rank rises
	int64_t second;
	guint row;
};

static int compare_seconds(const void *left_data, const void *right_data)
{
	const struct ranked_row *left = left_data;
	const struct ranked_row *right = right_data;
	return ORDER(right->second, left->second);
}

// Rows are large: their ranks are sorted, and each row moves once.
void rows_sort(GArray *array, row_ranker *rank_of, const struct table *table)
{
	struct row *rows = (void *)array->data;
	g_autoptr(GArray) order =
	        g_array_sized_new(false, false, sizeof(struct ranked_row), array->len);
	struct ranked_row *ranks = (void *)g_array_set_size(order, array->len)->data;
	for (guint i = 0; i < array->len; i++) {
		struct rank rank = rank_of(table, &rows[i]);
		ranks[i] = (struct ranked_row){INT64_MAX - (uint64_t)rank.first, rank.second, i};
	}
	key_sort(order, compare_seconds);
	for (guint start = 0; start < array->len; start++) {
		if (ranks[start].row == start)
			continue;
		struct row first = rows[start];
		for (guint at = start, from; (from = ranks[at].row) != at; at = from) {
			rows[at] = from == start ? first : rows[from];
			ranks[at].row = at;
		}
	}
}
