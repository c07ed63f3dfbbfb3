#include "analysis/size_classes.h"

#include "analysis/inside.h"
#include "base/order.h"
#include "common/allocator_model.h"
#include "common/raw_format.h"

uint64_t size_class_holding(const struct table *table, enum class_rule rule, uint64_t size)
{
	if (rule == CLASSES_OF_16_BYTES)
		return round16(size);
	const struct allocator_model *model = table->query.model
	                                              ? table->query.model
	                                              : allocator_version_find(table->allocator, 0);
	return model ? allocator_model_cost(model, size, 0).usable_bytes : 0;
}

static void size_class_free(void *pointer)
{
	struct size_class *class = pointer;
	g_array_unref(class->requests);
	g_array_unref(class->rows);
	g_free(class);
}

static struct size_class *class_sized(GHashTable *by_size, GPtrArray *classes, uint64_t size)
{
	struct size_class *class = g_hash_table_lookup(by_size, GSIZE_TO_POINTER(size));
	if (class)
		return class;
	class = g_new(struct size_class, 1);
	*class = (struct size_class){
	        .total.key = size,
	        .requests = g_array_new(false, false, sizeof(struct class_part)),
	        .rows = g_array_new(false, false, sizeof(struct class_part)),
	};
	g_hash_table_insert(by_size, GSIZE_TO_POINTER(size), class);
	g_ptr_array_add(classes, class);
	return class;
}

static void part_add(struct class_part *sum, struct class_part part)
{
	sum->blocks += part.blocks;
	sum->slack_bytes += part.slack_bytes;
}

// The parts stay sorted by key.
static void parts_add(GArray *parts, uint64_t key, struct class_part part)
{
	uint32_t low = 0;
	for (uint32_t high = parts->len; low < high;) {
		uint32_t middle = (low + high) / 2;
		if (g_array_index(parts, struct class_part, middle).key < key)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == parts->len || g_array_index(parts, struct class_part, low).key != key)
		g_array_insert_vals(parts, low, &(struct class_part){.key = key}, 1);
	part_add(&g_array_index(parts, struct class_part, low), part);
}

static int compare_parts(const void *left, const void *right)
{
	const struct class_part *a = left;
	const struct class_part *b = right;
	return ORDER(b->blocks, a->blocks) ?: ORDER(b->slack_bytes, a->slack_bytes);
}

static int compare_classes(const void *left, const void *right)
{
	struct class_part a = (*(struct size_class *const *)left)->total;
	struct class_part b = (*(struct size_class *const *)right)->total;
	return ORDER(b.key * (uint64_t)b.blocks, a.key * (uint64_t)a.blocks);
}

GPtrArray *size_classes_of(const struct table *table, enum class_rule rule)
{
	GPtrArray *classes = g_ptr_array_new_with_free_func(size_class_free);
	g_autoptr(GHashTable) by_size = g_hash_table_new(NULL, NULL);
	bool real = rule == CLASSES_OF_ALLOCATOR;
	for (uint32_t i = 0; i < table->rows->len; i++) {
		const struct row *row = &g_array_index(table->rows, struct row, i);
		for (uint32_t j = 0; j < row->share_count; j++) {
			const struct bucket *bucket = row_share(row, j).bucket;
			struct figures figures = share_figures(table, row->shares[j]);
			if (figures.blocks <= 0)
				continue;
			struct class_part part = {0, figures.blocks,
			                          real ? figures.slack_bytes
			                               : figures.slack16_bytes};
			int64_t given = real ? figures.usable_bytes : figures.round16_bytes;
			uint64_t request = (given - part.slack_bytes) / figures.blocks;
			uint64_t size = bucket->min_requested == bucket->max_requested
			                        ? 0
			                        : size_class_holding(table, rule, request);
			struct size_class *class = class_sized(
			        by_size, classes, size ? size : (uint64_t)(given / figures.blocks));
			part_add(&class->total, part);
			parts_add(class->requests, request, part);
			parts_add(class->rows, i, part);
		}
	}
	for (uint32_t i = 0; i < classes->len; i++) {
		struct size_class *class = classes->pdata[i];
		g_array_sort(class->requests, compare_parts);
		g_array_sort(class->rows, compare_parts);
	}
	g_ptr_array_sort(classes, compare_classes);
	return classes;
}
