#include "analysis/timeline.h"

#include "analysis/rows.h"
#include "analysis/selection.h"
#include "base/order.h"
#include "base/word_map.h"
#include "model/borrowing.h"

#define MAX_SERIES 48
// Of more rows than this, only those with at least such a part of the total are looked for.
#define MAX_MATCHED_ROWS 10000
#define NO_ROW UINT32_MAX

static void array_free(void *array)
{
	if (array)
		g_array_unref(array);
}

bool timeline_has_growth(const struct timeline *timeline)
{
	for (guint i = 0; timeline && i < timeline->rows->len; i++) {
		const struct series *series = g_array_index(timeline->rows, struct row, i).series;
		if (series && series->keeps_growing)
			return true;
	}
	return false;
}

uint64_t timeline_last_rss_bytes(const struct timeline *timeline)
{
	for (uint32_t i = timeline->point_count; i--;)
		if (timeline->points[i].rss_bytes)
			return timeline->points[i].rss_bytes;
	return 0;
}

struct view_sketch {
	enum view view;
	GPtrArray *buckets; // by a slot's id, less 1
	struct sketch_slot slots[TIMELINE_MAX_PARTS];
};

static void sketch_bucket(void *context, G_GNUC_UNUSED const struct process *process,
                          const struct bucket *bucket)
{
	struct view_sketch *sketch = context;
	if (!bucket->blocks[sketch->view])
		return;
	struct amount amount = bucket_amount(bucket, sketch->view);
	g_ptr_array_add(sketch->buckets, (void *)bucket);
	sketch_add(sketch->slots, TIMELINE_MAX_PARTS, sketch->buckets->len,
	           sketch_mix(sketch->buckets->len),
	           (int64_t)(amount.usable_bytes + amount.overhead_bytes));
}

static GArray *shares_in_view(struct table *table, enum view view)
{
	const GArray *own = table->timeline->process->buckets;
	g_autoptr(GPtrArray) buckets = g_ptr_array_new();
	struct view_sketch sketch = {.view = view, .buckets = buckets};
	for (guint i = 0; i < own->len; i++)
		sketch_bucket(&sketch, NULL, &g_array_index(own, struct bucket, i));
	processes_visit_borrowed(table->processes, table->memory, sketch_bucket, &sketch);
	GArray *shares = g_array_new(false, false, sizeof(struct timed_share));
	for (const struct sketch_slot *slot = sketch.slots;
	     slot < sketch.slots + TIMELINE_MAX_PARTS; slot++)
		if (slot->id)
			g_array_append_vals(
			        shares,
			        &(struct timed_share){buckets->pdata[slot->id - 1], slot->bytes},
			        1);
	return shares;
}

static void add_parts(GArray *shares, const struct process *process,
                      const struct timeline_point *point, int sign)
{
	for (uint32_t i = 0; i < point->part_count; i++) {
		struct timeline_part part = g_array_index(
		        process->timeline_parts, struct timeline_part, point->first_part + i);
		struct timed_share share = {
		        &g_array_index(process->buckets, struct bucket, part.bucket),
		        sign * part.bytes};
		g_array_append_val(shares, share);
	}
}

static void collect_shares(struct table *table)
{
	const struct timeline *timeline = table->timeline;
	const struct process *process = timeline->process;
	g_autoptr(GArray) peak = shares_in_view(table, VIEW_PEAK);
	g_autoptr(GArray) end = shares_in_view(table, VIEW_EXIT);
	g_autoptr(GArray) inherited =
	        process->flags & RAW_FORKED ? g_array_copy(end)
	                                    : g_array_new(false, false, sizeof(struct timed_share));
	add_parts(inherited, process, &timeline->points[timeline->point_count - 1], -1);
	for (uint32_t i = 0; i < timeline->point_count; i++) {
		const struct timeline_point *point = &timeline->points[i];
		GArray *shares = NULL;
		if (point->kind == POINT_PEAK || point->kind == POINT_END)
			shares = g_array_ref(point->kind == POINT_PEAK ? peak : end);
		else if (point->kind != POINT_TOTAL)
			add_parts(shares = g_array_copy(inherited), process, point, 1);
		g_ptr_array_add(timeline->shares, shares);
	}
}

static void add_distinct(GArray *distinct, struct word_map *numbers, const struct process *process,
                         const GArray *shares)
{
	for (guint i = 0; shares && i < shares->len; i++) {
		const struct bucket *bucket = g_array_index(shares, struct timed_share, i).bucket;
		if (word_map_intern(numbers, (uintptr_t)bucket, distinct->len + 1) > distinct->len)
			g_array_append_vals(
			        distinct, &(struct share){.process = process, .bucket = bucket}, 1);
	}
}

// Adds up the shares by row. The sums, one for each row, are zero before and after.
static GArray *add_up(const GArray *shares, const struct word_map *numbers, const uint32_t *rows,
                      int64_t *sums)
{
	GArray *parts = g_array_new(false, false, sizeof(struct row_part));
	g_autofree uint32_t *places = g_new(uint32_t, shares->len);
	for (guint i = 0; i < shares->len; i++) {
		struct timed_share share = g_array_index(shares, struct timed_share, i);
		places[i] = rows[word_map_get(numbers, (uintptr_t)share.bucket) - 1];
		if (places[i] != NO_ROW)
			sums[places[i]] += share.bytes;
	}
	for (guint i = 0; i < shares->len; i++) {
		if (places[i] == NO_ROW)
			continue;
		if (sums[places[i]] > 0)
			g_array_append_vals(parts, &(struct row_part){places[i], sums[places[i]]},
			                    1);
		sums[places[i]] = 0;
	}
	return parts;
}

static void group_shares(struct table *table)
{
	const struct timeline *timeline = table->timeline;
	g_autoptr(GArray) distinct = g_array_new(false, false, sizeof(struct share));
	g_auto(WordMap) numbers = {0};
	for (uint32_t i = 0; i < timeline->point_count; i++)
		add_distinct(distinct, &numbers, timeline->process, timeline->shares->pdata[i]);
	guint timed_count = distinct->len;

	// A row of the table is found again by one of its shares.
	g_autoptr(GPtrArray) matched = g_ptr_array_new();
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		if (table->rows->len > MAX_MATCHED_ROWS &&
		    row->figures.footprint_bytes < table->totals.footprint_bytes / MAX_MATCHED_ROWS)
			continue;
		g_ptr_array_add(matched, row);
		g_array_append_val(distinct, row->shares[0]);
	}
	g_autofree uint32_t *rows = rows_number(table, table->query.by, distinct, timeline->rows);
	for (guint i = 0; i < matched->len; i++)
		((struct row *)matched->pdata[i])->timeline_row = rows[timed_count + i] + 1;

	g_autofree bool *passes = selection_passes(table, g_array_set_size(distinct, timed_count));
	for (guint i = 0; i < timed_count; i++)
		rows[i] = passes[i] ? rows[i] : NO_ROW;
	g_autofree int64_t *sums = g_new0(int64_t, timeline->rows->len);
	for (uint32_t i = 0; i < timeline->point_count; i++) {
		const GArray *shares = timeline->shares->pdata[i];
		g_ptr_array_add(timeline->parts,
		                shares ? add_up(shares, &numbers, rows, sums) : NULL);
	}
}

static int compare_parts(const void *left, const void *right)
{
	return ORDER(((const struct row_part *)right)->bytes,
	             ((const struct row_part *)left)->bytes);
}

// struct row_part: each row at its highest, the largest first.
static GArray *rank_rows(const struct timeline *timeline)
{
	GArray *highest = g_array_new(false, true, sizeof(struct row_part));
	g_array_set_size(highest, timeline->rows->len);
	for (uint32_t i = 0; i < timeline->point_count; i++) {
		const GArray *parts = timeline->parts->pdata[i];
		for (guint k = 0; parts && k < parts->len; k++) {
			struct row_part part = g_array_index(parts, struct row_part, k);
			if (part.bytes > g_array_index(highest, struct row_part, part.row).bytes)
				g_array_index(highest, struct row_part, part.row) = part;
		}
	}
	g_array_sort(highest, compare_parts);
	return highest;
}

static void add_series(struct table *table)
{
	const struct timeline *timeline = table->timeline;
	struct row *rows = (void *)timeline->rows->data;
	g_autoptr(GArray) highest = rank_rows(timeline);
	for (guint i = 0; i < MIN(highest->len, MAX_SERIES); i++) {
		struct row_part part = g_array_index(highest, struct row_part, i);
		if (!part.bytes)
			break;
		struct series *series = rows[part.row].series = g_new0(struct series, 1);
		g_ptr_array_add(table->memory, series);
		g_ptr_array_add(table->memory,
		                series->bytes = g_new0(int64_t, timeline->point_count));
		for (uint32_t k = 0; k < timeline->point_count; k++)
			series->bytes[k] = timeline->parts->pdata[k] ? 0 : SERIES_UNKNOWN;
	}
	for (uint32_t i = 0; i < timeline->point_count; i++) {
		const GArray *parts = timeline->parts->pdata[i];
		for (guint k = 0; parts && k < parts->len; k++) {
			struct row_part part = g_array_index(parts, struct row_part, k);
			if (rows[part.row].series)
				rows[part.row].series->bytes[i] = part.bytes;
		}
	}
	for (guint i = 0; i < timeline->rows->len; i++)
		if (rows[i].series)
			series_measure(rows[i].series, timeline->process);
}

// At the view's own moment, the rows have exact figures.
static void give_series(struct table *table)
{
	const struct timeline *timeline = table->timeline;
	enum point_kind own = table->query.view == VIEW_PEAK ? POINT_PEAK : POINT_END;
	bool is_exact = !table->query.model && table->query.view != VIEW_TOTAL;
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		if (row->timeline_row)
			row->series =
			        g_array_index(timeline->rows, struct row, row->timeline_row - 1)
			                .series;
		for (uint32_t k = 0; row->series && is_exact && k < timeline->point_count; k++)
			if (timeline->points[k].kind == own)
				row->series->bytes[k] = row->figures.footprint_bytes;
	}
}

static const struct process *largest_process(const GPtrArray *processes)
{
	const struct process *largest = NULL;
	uint64_t largest_bytes = 0;
	for (guint i = 0; i < processes->len; i++) {
		const struct process *process = processes->pdata[i];
		uint64_t bytes = processes->len > 1 ? process_peak_footprint(process) : 0;
		if (process->timeline->len && (!largest || bytes > largest_bytes)) {
			largest = process;
			largest_bytes = bytes;
		}
	}
	return largest;
}

void timeline_fill(struct table *table, const struct timeline *earlier)
{
	const struct process *process = largest_process(table->processes);
	if (!process)
		return;
	struct timeline timeline = {
	        .process = process,
	        .points = (const void *)process->timeline->data,
	        .point_count = process->timeline->len,
	        .rows = g_array_new(false, false, sizeof(struct row)),
	        .parts = g_ptr_array_new_with_free_func(array_free),
	        .shares = earlier ? g_ptr_array_ref(earlier->shares)
	                          : g_ptr_array_new_with_free_func(array_free),
	};
	table->timeline = g_memdup2(&timeline, sizeof(timeline));
	if (table->processes->len > 1 || table->query.by == BY_MAPPING ||
	    timeline.points[timeline.point_count - 1].kind != POINT_END)
		return;
	if (!earlier)
		collect_shares(table);
	group_shares(table);
	// Owners are known at one moment only.
	if (table->query.by != BY_OWNER)
		add_series(table);
	give_series(table);
}

static int compare_footprints(const void *left, const void *right)
{
	return ORDER(((const struct row *)right)->figures.footprint_bytes,
	             ((const struct row *)left)->figures.footprint_bytes);
}

GArray *timeline_sites_at(const struct table *table, uint32_t point)
{
	const GArray *shares = table->timeline->shares->pdata[point];
	g_autoptr(GArray) distinct = g_array_new(false, false, sizeof(struct share));
	g_auto(WordMap) numbers = {0};
	add_distinct(distinct, &numbers, table->timeline->process, shares);
	GArray *sites = g_array_new(false, false, sizeof(struct row));
	g_autofree uint32_t *rows = rows_number(table, BY_SITE, distinct, sites);
	g_autofree int64_t *sums = g_new0(int64_t, sites->len);
	g_autoptr(GArray) parts = add_up(shares, &numbers, rows, sums);
	for (guint i = 0; i < parts->len; i++) {
		struct row_part part = g_array_index(parts, struct row_part, i);
		g_array_index(sites, struct row, part.row).figures.footprint_bytes = part.bytes;
	}
	g_array_sort(sites, compare_footprints);
	return g_array_set_size(sites, parts->len);
}
