// The staircases and the timeline.
#include "analysis/size_classes.h"
#include "analysis/timeline.h"
#include "base/order.h"
#include "report/text.h"
#include "web/page_data.h"

#define CLASSES 2000
#define REQUESTS_PER_CLASS 24
#define SITES_PER_CLASS 2000
#define LARGEST_STEP_BYTES 8704

static json_t *size_class(const struct page *page, const struct size_class *class)
{
	const struct table *table = page->tables[BY_SITE];
	json_t *requests = json_array(), *sites = json_array();
	for (uint32_t i = 0; i < MIN(class->requests->len, REQUESTS_PER_CLASS); i++) {
		struct class_part part = g_array_index(class->requests, struct class_part, i);
		json_array_append_new(requests, json_pack("[III]", (json_int_t)part.key,
		                                          (json_int_t)part.blocks,
		                                          (json_int_t)part.slack_bytes));
	}
	for (uint32_t i = 0; i < page_limit(page, SITES_PER_CLASS, class->rows->len); i++) {
		struct class_part part = g_array_index(class->rows, struct class_part, i);
		const struct row *row = &g_array_index(table->rows, struct row, part.key);
		json_array_append_new(
		        sites, json_pack("[IoII]", page_row_number(table, row),
		                         page_text_number(page, text_subject(table, row)),
		                         (json_int_t)part.blocks, (json_int_t)part.slack_bytes));
	}
	struct class_part total = class->total;
	return json_pack("{sI sI sI so so sI}", "size", (json_int_t)total.key, "blocks",
	                 (json_int_t)total.blocks, "slack", (json_int_t)total.slack_bytes,
	                 "requests", requests, "sites", sites, "foldedSites",
	                 (json_int_t)(class->rows->len - json_array_size(sites)));
}

static json_t *staircase(const struct page *page, enum class_rule rule, const char *title)
{
	const struct table *table = page->tables[BY_SITE];
	json_t *steps = json_array();
	for (uint64_t size = size_class_holding(table, rule, 1); size && size <= LARGEST_STEP_BYTES;
	     size = size_class_holding(table, rule, size + 1))
		json_array_append_new(steps, json_integer((json_int_t)size));
	g_autoptr(GPtrArray) classes = size_classes_of(table, rule);
	size_t count = page_limit(page, CLASSES, classes->len);
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, size_class(page, classes->pdata[i]));
	return json_pack("{so so so sI}", "title", page_text(title), "steps", steps, "classes",
	                 list, "foldedClasses", (json_int_t)(classes->len - count));
}

void page_add_staircases(json_t *document, const struct page *page)
{
	if (page->report->table->totals.unsized_bytes)
		return;
	const char *allocator = page->report->table->allocator;
	json_object_set_new(document, "staircases",
	                    json_pack("[oo]", staircase(page, CLASSES_OF_ALLOCATOR, allocator),
	                              staircase(page, CLASSES_OF_16_BYTES, "16-byte classes")));
}

struct timed_site {
	const struct row *row; // of the timeline
	int64_t highest_bytes;
	json_int_t number; // in the table; 0 if its view lacks the site
};

static int compare_sites(const void *left, const void *right)
{
	return ORDER(((const struct timed_site *)right)->highest_bytes,
	             ((const struct timed_site *)left)->highest_bytes);
}

static json_t *timed_site_item(const struct table *table, const struct timed_site *site)
{
	const struct series *series = site->row->series;
	json_t *bytes = json_array();
	for (uint32_t i = 0; i < table->timeline->point_count; i++)
		json_array_append_new(bytes, series->bytes[i] == SERIES_UNKNOWN
		                                     ? json_null()
		                                     : json_integer(series->bytes[i]));
	g_autofree char *name = text_subject(table, site->row);
	return json_pack("{so sI sb so}", "name", page_text(name), "row", site->number,
	                 "keepsGrowing", series->keeps_growing, "bytes", bytes);
}

static json_t *timed_sites(const struct table *table)
{
	const struct timeline *timeline = table->timeline;
	g_autofree json_int_t *numbers = g_new0(json_int_t, timeline->rows->len + 1);
	for (guint i = 0; i < table->rows->len; i++)
		numbers[g_array_index(table->rows, struct row, i).timeline_row] = i + 1;
	g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct timed_site));
	for (guint i = 0; i < timeline->rows->len; i++) {
		struct timed_site site = {&g_array_index(timeline->rows, struct row, i), 0,
		                          numbers[i + 1]};
		if (!site.row->series)
			continue;
		for (uint32_t k = 0; k < timeline->point_count; k++)
			site.highest_bytes = MAX(site.highest_bytes, site.row->series->bytes[k]);
		g_array_append_val(sites, site);
	}
	g_array_sort(sites, compare_sites);
	json_t *list = json_array();
	for (guint i = 0; i < sites->len; i++)
		json_array_append_new(
		        list, timed_site_item(table, &g_array_index(sites, struct timed_site, i)));
	return list;
}

void page_add_timeline(json_t *document, const struct page *page)
{
	const struct timeline *timeline = page->tables[BY_SITE]->timeline;
	if (!timeline)
		return;
	json_t *points = json_array();
	for (uint32_t i = 0; i < timeline->point_count; i++) {
		const struct timeline_point *point = &timeline->points[i];
		json_array_append_new(points, json_pack("[fIII]", (double)point->time_ns / 1e9,
		                                        (json_int_t)point->footprint_bytes,
		                                        (json_int_t)point->requested_bytes,
		                                        (json_int_t)point->rss_bytes));
	}
	const struct process *process = timeline->process;
	bool is_measured = !process->sample_bytes && process->flags & RAW_TIMED_POINTS;
	json_object_set_new(document, "timeline",
	                    json_pack("{so so so sb}", "sites", timed_sites(page->tables[BY_SITE]),
	                              "process",
	                              page_printf("%s (%u)", process->program, process->pid),
	                              "points", points, "measured", is_measured));
}
