// Rows are paired in passes, each on fewer traits than the last. Where several rows agree on a
// pass's traits, they pair up in source order: edits move lines, but seldom swap them.
#include "analysis/row_match.h"

#include "analysis/grouping.h"
#include "base/key_sort.h"
#include "base/order.h"
#include "base/progress.h"
#include "base/side_by_side.h"

#include <string.h>

enum trait {
	BUILD,
	NAME,
	SOURCE_FILE,
	POSITION, // the line, or the address in stripped code
	TYPE,
	SIZES,
	BLOCKS,
	TRAITS
};

// A hash of each trait. Those of a stack cover all of its frames.
struct identity {
	uint64_t traits[TRAITS];
	uint64_t order;
	uint64_t type; // a hash of its name, array or not; 0 when unknown
};

#define ON(trait) (1U << (trait))
#define ON_FUNCTION (ON(NAME) | ON(SOURCE_FILE))

static const unsigned code_passes[] = {
        ON_FUNCTION | ON(POSITION) | ON(BUILD) | ON(TYPE),
        ON_FUNCTION | ON(POSITION) | ON(BUILD),
        ON_FUNCTION | ON(TYPE) | ON(SIZES) | ON(BLOCKS),
        ON_FUNCTION | ON(TYPE) | ON(SIZES),
        ON_FUNCTION | ON(TYPE),
        ON_FUNCTION | ON(TYPE) | ON(POSITION),
        ON_FUNCTION | ON(TYPE) | ON(BLOCKS),
        ON_FUNCTION,          // the type is known on one side only
        ON(NAME) | ON(TYPE),  // the function moved to another file
        ON(NAME) | ON(SIZES), // one build has no debug info
        0,
};

static const unsigned *const passes_by[GROUPING_COUNT] = {
        [BY_SITE] = code_passes,
        [BY_STACK] = code_passes,
        [BY_MAPPING] = code_passes,
        [BY_TYPE] = (const unsigned[]){ON(TYPE) | ON(SIZES), ON(TYPE), 0},
        [BY_CLASS] = (const unsigned[]){ON(TYPE) | ON(SIZES), ON(TYPE), 0},
        [BY_SIZE] = (const unsigned[]){ON(SIZES), 0},
};

static const unsigned name_passes[] = {ON(NAME), 0};

struct side {
	const struct table *table;
	struct identity *identities;
	bool *paired;
	GHashTable *builds;
	// Of the current pass.
	const struct side *other;
	unsigned pass;
	GArray *candidates;
};

struct candidate {
	uint64_t key;
	uint64_t order;
	uint32_t row;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 29);
}

static uint64_t hash_prefix(const char *text, size_t length)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < length; i++)
		hash = mix(hash, (unsigned char)text[i]);
	return hash;
}

static uint64_t hash_text(const char *text)
{
	return text ? hash_prefix(text, strlen(text)) : 0;
}

// Leaves out what changes from build to build: a library's version, or the mark of an optimizer's
// copy of a function.
static uint64_t hash_name(const char *name)
{
	static const char *const marks[] = {".so.",   " [clone ", ".constprop.", ".isra.",
	                                    ".part.", ".cold",    ".lto_priv.",  ".llvm."};
	size_t length = strlen(name);
	for (size_t i = 0; i < G_N_ELEMENTS(marks) && memchr(name, '.', length + 1); i++) {
		const char *mark = strstr(name, marks[i]);
		if (mark)
			length = MIN(length, (size_t)(mark - name));
	}
	return hash_prefix(name, length);
}

// The executable matches whatever it is called.
static uint64_t hash_module(const struct table *table, const struct module *module)
{
	if (!module)
		return 0;
	const struct process *first = table->processes->len ? table->processes->pdata[0] : NULL;
	if (table->processes->len == 1 && g_str_equal(module->name, first->program))
		return 1;
	return hash_name(module->name);
}

static struct identity identify_code(const struct table *table, const struct module *module,
                                     const struct location *location, const struct frame *frame)
{
	struct identity identity = {
	        .order = location && !(frame && frame->function) ? location->address : 0};
	identity.traits[BUILD] = module ? hash_text(module->build_id) : 0;
	identity.traits[NAME] =
	        frame && frame->function ? hash_name(frame->function) : hash_module(table, module);
	if (frame && frame->file) {
		const char *slash = strrchr(frame->file, '/');
		identity.traits[SOURCE_FILE] = hash_text(slash ? slash + 1 : frame->file);
		identity.order = frame->line;
	}
	identity.traits[POSITION] = identity.order;
	return identity;
}

static void identity_extend(struct identity *identity, const struct identity *callee)
{
	for (enum trait trait = BUILD; trait <= POSITION; trait++)
		identity->traits[trait] = mix(identity->traits[trait], callee->traits[trait]);
	identity->order += callee->order;
}

static struct identity *identify_stacks(const struct table *table)
{
	const struct profile *profile = table->profile;
	g_autofree struct identity *locations = g_new0(struct identity, profile->locations->len);
	for (uint32_t i = 0; i < profile->locations->len; i++) {
		const struct location *at = &g_array_index(profile->locations, struct location, i);
		for (uint32_t depth = 0; depth < at->frame_count; depth++) {
			struct identity frame =
			        identify_code(table, at->module, at, &at->frames[depth]);
			identity_extend(&locations[i], &frame);
		}
	}
	struct identity *stacks = g_new0(struct identity, profile->stacks->len);
	stacks[STACK_CUT].traits[NAME] = 1;
	for (uint32_t i = STACK_ROOTS; i < profile->stacks->len; i++) {
		struct stack stack = g_array_index(profile->stacks, struct stack, i);
		stacks[i] = stacks[stack.caller];
		identity_extend(&stacks[i], &locations[stack.location]);
	}
	return stacks;
}

static void *identify_rows(void *data)
{
	struct side *side = data;
	const struct table *table = side->table;
	side->identities = g_new0(struct identity, table->rows->len);
	side->paired = g_new0(bool, table->rows->len);
	side->builds = g_hash_table_new(NULL, NULL);
	side->candidates =
	        g_array_sized_new(false, false, sizeof(struct candidate), table->rows->len);
	g_autofree struct identity *stacks =
	        table->query.by == BY_STACK ? identify_stacks(table) : NULL;
	for (uint32_t i = 0; i < table->rows->len; i++) {
		const struct row *row = &g_array_index(table->rows, struct row, i);
		struct identity *identity = &side->identities[i];
		if (stacks)
			*identity = stacks[row->stack];
		else if (table->query.by == BY_SITE && table->is_walked)
			*identity = (struct identity){.traits[NAME] = hash_text(row->owner)};
		else if (table->query.by == BY_SITE || table->query.by == BY_MAPPING)
			*identity = identify_code(table, row->module, row->location, row->frame);
		else if (groupings[table->query.by].name_of)
			*identity = (struct identity){
			        .traits[NAME] = hash_text(groupings[table->query.by].name_of(row))};
		else
			*identity =
			        (struct identity){.traits[NAME] = hash_module(table, row->module)};
		identity->traits[TYPE] = hash_text(row->type_name);
		if (passes_by[table->query.by] == code_passes)
			identity->type = hash_text(row_type(row) ? row_type(row)->name : NULL);
		identity->traits[SIZES] = mix(mix(0, row->min_requested), row->max_requested);
		identity->traits[BLOCKS] = (uint64_t)row->figures.blocks;
		if (identity->traits[BUILD])
			g_hash_table_add(side->builds, GSIZE_TO_POINTER(identity->traits[BUILD]));
	}
	return side;
}

static int compare_orders(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	return ORDER(a->order, b->order);
}

static void *sort_candidates(void *data)
{
	struct side *side = data;
	GArray *candidates = g_array_set_size(side->candidates, 0);
	for (uint32_t row = 0; row < side->table->rows->len; row++) {
		if (side->paired[row])
			continue;
		const struct identity *identity = &side->identities[row];
		struct candidate candidate = {.order = identity->order, .row = row};
		if (side->pass & ON(BUILD) &&
		    !g_hash_table_contains(side->other->builds,
		                           GSIZE_TO_POINTER(identity->traits[BUILD])))
			continue;
		for (enum trait trait = 0; trait < TRAITS; trait++)
			if (side->pass & ON(trait))
				candidate.key = mix(candidate.key + 1, identity->traits[trait]);
		g_array_append_val(candidates, candidate);
	}
	key_sort(candidates, compare_orders);
	return side;
}

static uint32_t run_length(const GArray *candidates, uint32_t start, uint64_t key)
{
	uint32_t end = start;
	while (end < candidates->len && g_array_index(candidates, struct candidate, end).key == key)
		end++;
	return end - start;
}

// Two types are never one row, and nothing moves within one build.
static bool may_pair(const struct identity *a, const struct identity *b)
{
	if (a->type && b->type && a->type != b->type)
		return false;
	return !a->traits[BUILD] || a->traits[BUILD] != b->traits[BUILD] ||
	       a->traits[POSITION] == b->traits[POSITION];
}

static void run_pass(struct side *before, struct side *after, unsigned pass,
                     const struct row **matches)
{
	before->pass = after->pass = pass;
	side_by_side(sort_candidates, before, after);
	const GArray *olds = before->candidates;
	const GArray *news = after->candidates;
	for (uint32_t i = 0, j = 0; i < olds->len && j < news->len;) {
		const struct candidate *old = &g_array_index(olds, struct candidate, i);
		const struct candidate *new = &g_array_index(news, struct candidate, j);
		uint64_t key = MIN(old->key, new->key);
		uint32_t old_count = run_length(olds, i, key);
		uint32_t new_count = run_length(news, j, key);
		// If a row came or went, order tells nothing, unless the rows are all alike.
		bool ordered = old_count == new_count || (pass & ON(SIZES) && pass & ON(BLOCKS));
		for (uint32_t k = 0; ordered && k < MIN(old_count, new_count); k++) {
			if (!may_pair(&before->identities[old[k].row],
			              &after->identities[new[k].row]))
				continue;
			before->paired[old[k].row] = after->paired[new[k].row] = true;
			matches[new[k].row] =
			        &g_array_index(before->table->rows, struct row, old[k].row);
		}
		i += old_count;
		j += new_count;
	}
}

const struct row **row_match(const struct table *before, const struct table *after)
{
	struct side sides[2] = {{.table = before, .other = &sides[1]},
	                        {.table = after, .other = &sides[0]}};
	side_by_side(identify_rows, &sides[0], &sides[1]);
	const struct row **matches = g_new0(const struct row *, after->rows->len);
	for (const unsigned *pass = passes_by[after->query.by] ?: name_passes; *pass; pass++) {
		progress_step("matching rows", 0, 0);
		run_pass(&sides[0], &sides[1], *pass, matches);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
		g_free(sides[i].identities);
		g_free(sides[i].paired);
		g_array_unref(sides[i].candidates);
		g_hash_table_unref(sides[i].builds);
	}
	return matches;
}
