// The flame graph, and the exact sums of the functions that a search can find in it.
#include "analysis/flame.h"
#include "base/order.h"
#include "web/page_data.h"

#define FLAME_NODES 12000
#define FOLDED_NAMES 8000

struct graph {
	const GArray *nodes; // pruned
	const struct flame_function *functions;
	GArray *names; // uint32_t: those of the flame's names that the page holds
};

static json_t *weight_item(const struct graph *graph, enum weight weight, const char *title)
{
	json_t *values = json_array(), *own = json_array(), *whole = json_array();
	for (uint32_t i = 0; i < graph->nodes->len; i++) {
		const struct flame_node *node = &g_array_index(graph->nodes, struct flame_node, i);
		json_array_append_new(values, json_integer(node->weights[weight]));
	}
	for (uint32_t i = 0; i < graph->names->len; i++) {
		const struct flame_function *function =
		        &graph->functions[g_array_index(graph->names, uint32_t, i)];
		json_array_append_new(own, json_integer(function->own[weight]));
		json_array_append_new(whole, json_integer(function->whole[weight]));
	}
	return json_pack("{ss ss so so so}", "title", title, "unit",
	                 weight == WEIGHT_BLOCKS ? "count" : "bytes", "values", values, "own", own,
	                 "whole", whole);
}

static int compare_names(const void *left, const void *right, void *data)
{
	const struct flame_function *functions = data;
	return ORDER(functions[*(const uint32_t *)right].whole[WEIGHT_FOOTPRINT],
	             functions[*(const uint32_t *)left].whole[WEIGHT_FOOTPRINT]);
}

// Lists the names of the nodes, then the heaviest others. Returns each node's place among them.
static json_t *list_names(struct graph *graph, const struct page *page)
{
	uint32_t count = page->flame->names->len;
	g_autofree json_int_t *places = g_new0(json_int_t, count); // from 1
	json_t *node_names = json_array();
	for (uint32_t i = 0; i < graph->nodes->len; i++) {
		uint32_t name = g_array_index(graph->nodes, struct flame_node, i).name;
		json_int_t folded = name & FLAME_FOLDED ? name - FLAME_FOLDED : 0;
		if (!folded && !places[name])
			places[name] = g_array_append_val(graph->names, name)->len;
		json_array_append_new(node_names,
		                      json_integer(folded ? -folded : places[name] - 1));
	}
	g_autoptr(GArray) others = g_array_new(false, false, sizeof(uint32_t));
	for (uint32_t name = 0; name < count; name++)
		if (!places[name])
			g_array_append_val(others, name);
	g_array_sort_with_data(others, compare_names, (void *)graph->functions);
	g_array_append_vals(graph->names, others->data,
	                    page_limit(page, FOLDED_NAMES, others->len));
	return node_names;
}

void page_add_flame(json_t *document, const struct page *page)
{
	const struct flame *flame = page->flame;
	g_autofree uint32_t *places = g_new0(uint32_t, flame->nodes->len);
	g_autoptr(GArray) nodes =
	        flame_prune(flame, page_limit(page, FLAME_NODES, SIZE_MAX), places);
	g_autofree struct flame_function *functions = flame_functions(flame);
	g_autoptr(GArray) listed = g_array_new(false, false, sizeof(uint32_t));
	struct graph graph = {nodes, functions, listed};
	json_t *node_names = list_names(&graph, page);
	json_t *names = json_array(), *homes = json_array(), *callers = json_array();
	for (uint32_t i = 0; i < listed->len; i++) {
		uint32_t name = g_array_index(listed, uint32_t, i);
		json_array_append_new(names, page_text(flame->names->pdata[name]));
		json_array_append_new(homes, json_integer(places[functions[name].heaviest_node]));
	}
	json_int_t folded_frames = 0;
	for (uint32_t i = 0; i < nodes->len; i++) {
		const struct flame_node *node = &g_array_index(nodes, struct flame_node, i);
		folded_frames += node->name & FLAME_FOLDED ? node->name - FLAME_FOLDED : 0;
		json_array_append_new(callers, json_integer(node->caller));
	}
	json_t *weights = json_pack("[o]", weight_item(&graph, WEIGHT_FOOTPRINT, "Footprint"));
	if (!page->report->table->totals.unsized_bytes) {
		json_array_append_new(weights, weight_item(&graph, WEIGHT_WASTE, "Waste"));
		json_array_append_new(weights, weight_item(&graph, WEIGHT_SLACK, "Rounding"));
		json_array_append_new(weights, weight_item(&graph, WEIGHT_SLACK16, "Rounding16"));
	}
	json_array_append_new(weights, weight_item(&graph, WEIGHT_BLOCKS, "Blocks"));
	json_object_set_new(document, "flame",
	                    json_pack("{so so so so so sI sI}", "names", names, "home", homes,
	                              "caller", callers, "name", node_names, "weights", weights,
	                              "foldedFrames", folded_frames, "omittedNames",
	                              (json_int_t)(flame->names->len - listed->len)));
}
