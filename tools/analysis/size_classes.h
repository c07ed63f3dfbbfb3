// A table's blocks by the size class that they fall into.
#pragma once

#include "analysis/table.h"

struct class_part {
	uint64_t key; // a requested size, or the index of a row
	int64_t blocks;
	int64_t slack_bytes;
};

struct size_class {
	struct class_part total; // its key is the size of the class
	GArray *requests;        // struct class_part, most blocks first
	GArray *rows;            // the same
};

enum class_rule {
	CLASSES_OF_ALLOCATOR,
	CLASSES_OF_16_BYTES
};

// struct size_class, most bytes first. Where the agent merged sizes, their mean stands for them.
GPtrArray *size_classes_of(const struct table *table, enum class_rule rule);

// The smallest class that holds the size; 0 when the allocator has no model.
uint64_t size_class_holding(const struct table *table, enum class_rule rule, uint64_t size);
