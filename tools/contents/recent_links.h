// Remembers what one word of one kind of block stands for, in front of a slower look-up.
#pragma once

#include "base/word_map.h"

#include <stdbool.h>

#define RECENT_LINKS 4096

// All zero is empty.
struct recent_links {
	struct recent_link {
		uint64_t place;
		uint32_t link;
	} all[RECENT_LINKS];
};

// The kind is not 0. Unless *is_known, the caller sets the link.
static inline uint32_t *recent_link(struct recent_links *links, uint32_t kind, uint32_t word,
                                    bool *is_known)
{
	struct recent_link *recent = &links->all[(kind * 9 + word) % RECENT_LINKS];
	*is_known = recent->place == word_of_pair(kind, word);
	if (!*is_known)
		recent->place = word_of_pair(kind, word);
	return &recent->link;
}
