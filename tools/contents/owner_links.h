// What each pointer between blocks stands for, by the type of the block that holds it.
#pragma once

#include "contents/join.h"
#include "contents/member_place.h"
#include "contents/recent_links.h"

enum {
	UNTYPED_LINK,
	SCRATCH_LINK,
	FIXED_LINKS,
};

// What a pointer at one offset of one typing stands for.
struct owner_link {
	struct member_place place;
	uint32_t owner; // 0 until it has one
	const struct type
	        *element_target; // in an array, the class that it is declared to point at; or NULL
	const struct type *fitting; // the last type that was found to hold that class
};

struct owner_links {
	struct profile *profile;
	const struct heap *heap;
	const struct typing **typings; // of the groups; NULL for no type
	// For each group, 1 + the first with its typing and header; 0 for no type.
	uint32_t *models;
	GArray *all; // struct owner_link
	struct word_map by_place;
	GHashTable *classes;
	struct recent_links recent;
};

void owner_links_init(struct owner_links *links, const struct join *join);
void owner_links_clear(struct owner_links *links);
// The index of a link, for a group that has a type.
uint32_t owner_links_find(struct owner_links *links, uint32_t group, uint32_t word);

static inline const struct typing *owner_links_typing(const struct owner_links *links,
                                                      uint32_t block)
{
	return links->typings[links->heap->groups_of[block]];
}

// Valid until the next call.
static inline struct owner_link *owner_link_of(struct owner_links *links, uint32_t block,
                                               struct edge edge)
{
	uint32_t model = links->models[links->heap->groups_of[block]], index = UNTYPED_LINK;
	if (model) {
		bool is_known;
		uint32_t *recent = recent_link(&links->recent, model, edge.word, &is_known);
		if (!is_known || *recent == SCRATCH_LINK)
			*recent = owner_links_find(links, model - 1, edge.word);
		index = *recent;
	}
	return &g_array_index(links->all, struct owner_link, index);
}

// The spare part of a vector holds whatever was there before. One such pointer into another
// container's nodes would take all of them, so a pointer to the wrong class is no path.
static inline bool owner_link_is_path(const struct owner_links *links, struct owner_link *link,
                                      struct edge edge)
{
	const struct typing *to =
	        link->element_target ? owner_links_typing(links, edge.target) : NULL;
	if (!to || to->offset || to->shape == SHAPE_TAILED || to->type == link->fitting)
		return link->place.may_point;
	if (!member_place_may_hold(to->type, link->element_target))
		return false;
	link->fitting = to->type;
	return link->place.may_point;
}
