#include "common/raw_format.h"
#include "report/explain.h"
#include "report/grid.h"

#include <inttypes.h>
#include <jansson.h>

static const struct grid_column titles[] = {
        {"ALLOCATOR", true, 0},   {"USABLE", false, 0},    {"ROUNDING", false, 0},
        {"HEADER", false, 1},     {"FOOTPRINT", false, 0}, {"NEXT LOWER", false, 2},
        {"MODELLED ON", true, 3},
};

static char *exact_text(uint64_t bytes)
{
	return g_strdup_printf("%" PRIu64, bytes);
}

void explain_size_text(FILE *out, const struct size_explanation *size)
{
	uint64_t requested = size->requested;
	fprintf(out, "%" PRIu64 " bytes: 16-byte class %" PRIu64 ", which wastes %" PRIu64 "\n\n",
	        requested, round16(requested), round16(requested) - requested);
	struct grid *grid = grid_new(titles, G_N_ELEMENTS(titles));
	for (size_t i = 0; i < size->model_count; i++) {
		const struct allocator_model *model = &size->models[i];
		struct block_cost cost = allocator_model_cost(model, requested, 0);
		uint64_t lower = allocator_model_class_below(model, requested, 0);
		grid_take(grid, g_strdup(model->name));
		grid_take(grid, exact_text(cost.usable_bytes));
		grid_take(grid, exact_text(cost.usable_bytes - requested));
		grid_take(grid, exact_text(cost.overhead_bytes));
		grid_take(grid, exact_text(block_cost_footprint(cost)));
		grid_take(grid, lower ? exact_text(lower) : g_strdup("-"));
		grid_take(grid, g_strdup(model->version));
	}
	grid_print(grid, out);
	fputs("\nNEXT LOWER is the largest request that costs less.\n", out);
}

static json_t *model_json(const struct allocator_model *model, uint64_t requested)
{
	struct block_cost cost = allocator_model_cost(model, requested, 0);
	uint64_t lower = allocator_model_class_below(model, requested, 0);
	return json_pack("{ss ss sI sI sI sI so}", "allocator", model->name, "version",
	                 model->version, "usable_bytes", (json_int_t)cost.usable_bytes,
	                 "slack_bytes", (json_int_t)(cost.usable_bytes - requested),
	                 "overhead_bytes", (json_int_t)cost.overhead_bytes, "footprint_bytes",
	                 (json_int_t)block_cost_footprint(cost), "next_lower_bytes",
	                 lower ? json_integer((json_int_t)lower) : json_null());
}

void explain_size_json(FILE *out, const struct size_explanation *size)
{
	uint64_t requested = size->requested;
	json_t *models = json_array();
	for (size_t i = 0; i < size->model_count; i++)
		json_array_append_new(models, model_json(&size->models[i], requested));
	json_auto_t *document =
	        json_pack("{si sb sI sI sI so}", "schema", 1, "measured", false, "requested_bytes",
	                  (json_int_t)requested, "round16_bytes", (json_int_t)round16(requested),
	                  "slack16_bytes", (json_int_t)(round16(requested) - requested),
	                  "allocators", models);
	json_dumpf(document, out, JSON_INDENT(2));
	fputc('\n', out);
}
