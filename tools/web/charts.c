// The flame graph, the staircases and the timeline.
#include "analysis/flame.h"
#include "analysis/size_classes.h"
#include "analysis/timeline.h"
#include "web/page_data.h"

#define FLAME_NODES 12000
#define CLASSES 400
#define REQUESTS_PER_CLASS 24
#define SITES_PER_CLASS 7
#define LARGEST_STEP_BYTES 8704

static json_t *flame_weights(const GArray *nodes)
{
	static const struct {
		enum weight weight;
		const char *title;
	} shown[] = {
	        {WEIGHT_WASTE, "Waste"},        {WEIGHT_SLACK, "Rounding"},
	        {WEIGHT_SLACK16, "Rounding16"}, {WEIGHT_FOOTPRINT, "Footprint"},
	        {WEIGHT_BLOCKS, "Blocks"},
	};
	json_t *weights = json_array();
	for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
		json_t *values = json_array();
		for (uint32_t j = 0; j < nodes->len; j++) {
			const struct flame_node *node = &g_array_index(nodes, struct flame_node, j);
			json_array_append_new(values, json_integer(node->weights[shown[i].weight]));
		}
		const char *unit = shown[i].weight == WEIGHT_BLOCKS ? "count" : "bytes";
		json_array_append_new(weights, json_pack("{ss ss so}", "title", shown[i].title,
		                                         "unit", unit, "values", values));
	}
	return weights;
}

void page_add_flame(json_t *document, const struct page *page)
{
	const struct flame *flame = page->flame;
	g_autoptr(GArray) nodes = flame_prune(flame, page_limit(page, FLAME_NODES, SIZE_MAX));
	g_autofree json_int_t *places = g_new0(json_int_t, flame->names->len); // in names, from 1
	json_t *names = json_array();
	json_t *callers = json_array();
	json_t *node_names = json_array();
	json_int_t folded_frames = 0;
	for (uint32_t i = 0; i < nodes->len; i++) {
		const struct flame_node *node = &g_array_index(nodes, struct flame_node, i);
		json_int_t folded = node->name & FLAME_FOLDED ? node->name - FLAME_FOLDED : 0;
		if (!folded && !places[node->name]) {
			json_array_append_new(names, page_text(flame->names->pdata[node->name]));
			places[node->name] = (json_int_t)json_array_size(names);
		}
		folded_frames += folded;
		json_array_append_new(callers, json_integer(node->caller));
		json_array_append_new(node_names,
		                      json_integer(folded ? -folded : places[node->name] - 1));
	}
	json_object_set_new(document, "flame",
	                    json_pack("{so so so so sI}", "names", names, "caller", callers, "name",
	                              node_names, "weights", flame_weights(nodes), "foldedFrames",
	                              folded_frames));
}

// Of the parts whose key is below the limit, the first few.
static json_t *class_parts(const GArray *parts, size_t count, uint64_t key_limit)
{
	json_t *list = json_array();
	for (uint32_t i = 0; i < parts->len && json_array_size(list) < count; i++) {
		const struct class_part *part = &g_array_index(parts, struct class_part, i);
		if (part->key < key_limit)
			json_array_append_new(list, json_pack("[III]", (json_int_t)part->key,
			                                      (json_int_t)part->blocks,
			                                      (json_int_t)part->slack_bytes));
	}
	return list;
}

static json_t *size_class(const struct size_class *class, size_t rows_in_page)
{
	json_t *sites = class_parts(class->rows, SITES_PER_CLASS, rows_in_page);
	return json_pack(
	        "{sI sI sI so so sI}", "size", (json_int_t) class->total.key, "blocks",
	        (json_int_t) class->total.blocks, "slack", (json_int_t) class->total.slack_bytes,
	        "requests", class_parts(class->requests, REQUESTS_PER_CLASS, UINT64_MAX), "sites",
	        sites, "foldedSites", (json_int_t)(class->rows->len - json_array_size(sites)));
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
		json_array_append_new(list,
		                      size_class(classes->pdata[i], page_row_count(page, table)));
	return json_pack("{so so so sI}", "title", page_text(title), "steps", steps, "classes",
	                 list, "foldedClasses", (json_int_t)(classes->len - count));
}

void page_add_staircases(json_t *document, const struct page *page)
{
	const char *allocator = page->report->table->allocator;
	json_object_set_new(document, "staircases",
	                    json_pack("[oo]", staircase(page, CLASSES_OF_ALLOCATOR, allocator),
	                              staircase(page, CLASSES_OF_16_BYTES, "16-byte classes")));
}

void page_add_timeline(json_t *document, const struct page *page)
{
	const struct timeline *timeline = page->report->table->timeline;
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
	                    json_pack("{so so sb}", "process",
	                              page_printf("%s (%u)", process->program, process->pid),
	                              "points", points, "measured", is_measured));
}
