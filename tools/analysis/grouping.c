#include "analysis/grouping.h"

#include "base/identity.h"

#define MAX_TELLING_BYTES 512
#define KEY(...) ((struct row_key){{__VA_ARGS__}, G_N_ELEMENTS(((uint64_t[]){__VA_ARGS__}))})

static uint64_t module_identity(const struct row *row)
{
	return identity_of(row->module ? row->module->name : NULL);
}

// One line may make several types, and each needs a change of its own. Without the agent,
// the owner stands for the line.
static struct row_key by_site(struct row *row)
{
	const struct type *type = row_type(row);
	// Of blocks with neither type nor owner, only the size tells anything.
	bool by_size = !type && !g_strcmp0(row->owner, "(shared)") &&
	               row->min_requested <= MAX_TELLING_BYTES;
	if (!row->function)
		return KEY(identity_of(row->owner), identity_of(row->type_name),
		           by_size ? row->min_requested : 0);
	return KEY(identity_of(row->function), module_identity(row),
	           identity_of(row->frame ? row->frame->file : NULL),
	           row->frame ? row->frame->line : 0, identity_of(type ? type->name : NULL));
}

static struct row_key by_type(struct row *row)
{
	return KEY(identity_of(row->type_name), row_type(row) ? row_type(row)->size : 0);
}

static struct row_key by_class(struct row *row)
{
	if (!row_type(row) || row_type(row)->kind != TYPE_OBJC_CLASS) {
		row->typing = NULL;
		row->type_name = NULL;
	}
	return by_type(row);
}

static struct row_key by_size(struct row *row)
{
	return KEY(row->min_requested, row->max_requested);
}

static struct row_key by_module(struct row *row)
{
	return KEY(module_identity(row));
}

static struct row_key by_owner(struct row *row)
{
	return KEY(identity_of(row->owner));
}

static const char *owner_name(const struct row *row)
{
	return row->owner;
}

const struct grouping_rule groupings[GROUPING_COUNT] = {
        [BY_SITE] = {"site", "Sites", "function", "(several)", by_site, .on_page = true},
        [BY_TYPE] = {"type", "Types", "type", "(type unknown)", by_type, .on_page = true},
        [BY_CLASS] = {"class", "Objective-C classes", "type", "(not objects)", by_class,
                      .on_page = true},
        [BY_SIZE] = {"size", "Sizes", "min_requested", NULL, .key_of = by_size},
        [BY_MODULE] = {"module", "Modules", "module", "(no module)", by_module, .on_page = true},
        [BY_STACK] = {"stack", "Stacks", "function", "(several)", .key_of = NULL},
        [BY_OWNER] = {"owner", "Owners", "owner", "(not read)", by_owner, .name_of = owner_name},
        [BY_MAPPING] = {"mapping", "Mappings", "function", "(several)", .key_of = by_site},
};
