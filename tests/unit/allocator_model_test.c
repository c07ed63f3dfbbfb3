// The models that have no allocator here to be compared with, and what all of them must obey.
#include "common/allocator_model.h"

#include <glib.h>

static void known_classes(void)
{
	static const struct {
		const char *model;
		uint64_t requested, footprint;
	} cases[] = {
	        {"apple-macos", 0, 16},
	        {"apple-macos", 129, 144},
	        {"apple-macos", 1008, 1008},
	        {"apple-macos", 1009, 1024},
	        {"apple-macos", 1025, 1536},
	        {"apple-macos", 32768, 32768},
	        {"apple-macos", 32769, 65536},
	        {"apple-macos", 8388609, 8404992},
	        {"apple-ios", 15360, 15360},
	        {"apple-ios", 15361, 16384},
	        {"apple-ios", 32769, 49152},
	        {"apple-xzone", 1, 16},
	        {"apple-xzone", 129, 160},
	        {"apple-xzone", 1025, 1280},
	        {"apple-xzone", 32769, 49152},
	        {"musl", 12, 16},
	        {"musl", 13, 32},
	        {"musl", 157, 192},
	        {"musl", 131051, 131056},
	        {"musl", 131052, 131072},
	        {"scudo", 0, 32},
	        {"scudo", 97, 144},
	        {"scudo", 65536, 65552},
	        {"scudo", 65537, 69632},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct allocator_model *model = allocator_model_find(cases[i].model);
		struct block_cost cost = allocator_model_cost(model, cases[i].requested, 0);
		g_assert_cmpuint(block_cost_footprint(cost), ==, cases[i].footprint);
	}
}

static uint64_t footprint(const struct allocator_model *model, uint64_t requested)
{
	return block_cost_footprint(allocator_model_cost(model, requested, 0));
}

static void classes_hold_their_requests_and_grow(void)
{
	for (size_t i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		const struct allocator_model *model = &allocator_models[i];
		for (uint64_t size = 0; size < ALLOCATOR_MODEL_MAX_REQUEST;
		     size += 1 + size / 300) {
			uint64_t below = allocator_model_class_below(model, size, 0);
			g_assert_cmpuint(allocator_model_cost(model, size, 0).usable_bytes, >=,
			                 size);
			g_assert_cmpuint(allocator_model_cost(model, size, 4096).usable_bytes, >=,
			                 size);
			g_assert_cmpuint(footprint(model, size + 1), >=, footprint(model, size));
			g_assert_cmpuint(footprint(model, below + 1), ==, footprint(model, size));
			g_assert_true(below == 0 ||
			              footprint(model, below) < footprint(model, size));
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/models/known-classes", known_classes);
	g_test_add_func("/models/classes-hold-their-requests-and-grow",
	                classes_hold_their_requests_and_grow);
	return g_test_run();
}
