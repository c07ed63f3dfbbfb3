// What the name of a member says that it counts.
#pragma once

#include "base/word_map.h"

#include <stdbool.h>

// A capacity's is greater than that of its length.
enum count_name {
	NAME_OTHER,
	NAME_COUNT, // of elements, or of anything else
	NAME_LENGTH,
	NAME_SIZE,  // may be either
	NAME_BOUND, // a capacity, or any other limit
	NAME_CAPACITY,
	NAME_SLOTS, // the capacity of a hash table
};

// The name is interned, or NULL. The map remembers the answers.
enum count_name count_name_of(struct word_map *known, const char *name);
// False if the name says that it counts something which the other two do not speak of. The name of
// the data may be NULL.
bool count_name_fits(const char *name, const char *other_number, const char *data);
