#include "binary/scopes.h"

struct die_extent {
	struct extent extent;
	Dwarf_Die die;
};

struct unit_functions {
	GArray *extents; // struct die_extent
	bool has_nested;
};

struct scopes {
	Dwarf *dwarf;
	struct split_units *split;
	GArray *all;           // Dwarf_Die; NULL until needed
	GArray *units;         // struct die_extent; NULL until .debug_aranges has missed an address
	GArray *searched;      // Dwarf_Die
	GHashTable *contents;  // unit entry -> struct unit_functions
	GHashTable *functions; // function entry -> struct function
};

static void free_unit_functions(void *data)
{
	struct unit_functions *functions = data;
	g_array_unref(functions->extents);
	g_free(functions);
}

static void free_function(void *data)
{
	struct function *function = data;
	g_ptr_array_unref(function->scopes);
	g_array_unref(function->extents);
	g_free(function);
}

struct scopes *scopes_new(Dwarf *dwarf, struct split_units *split)
{
	struct scopes *scopes = g_new0(struct scopes, 1);
	scopes->dwarf = dwarf;
	scopes->split = split;
	scopes->searched = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	scopes->contents = g_hash_table_new_full(NULL, NULL, NULL, free_unit_functions);
	scopes->functions = g_hash_table_new_full(NULL, NULL, NULL, free_function);
	return scopes;
}

void scopes_free(struct scopes *scopes)
{
	g_clear_pointer(&scopes->units, g_array_unref);
	g_clear_pointer(&scopes->all, g_array_unref);
	g_array_unref(scopes->searched);
	g_hash_table_unref(scopes->contents);
	g_hash_table_unref(scopes->functions);
	g_free(scopes);
}

static void add_die_extents(GArray *extents, Dwarf_Die *die)
{
	struct die_extent entry = {.die = *die};
	Dwarf_Addr base = 0;
	for (ptrdiff_t cursor = 0; die_next_extent(die, &cursor, &base, &entry.extent);)
		g_array_append_val(extents, entry);
}

bool scopes_unit_at(struct scopes *scopes, uint64_t address, Dwarf_Die *unit)
{
	if (!scopes->dwarf)
		return false;
	if (!scopes->units) {
		if (dwarf_addrdie(scopes->dwarf, address, unit))
			return true;
		// clang writes no .debug_aranges.
		scopes->units = g_array_new(FALSE, FALSE, sizeof(struct die_extent));
		for (Dwarf_CU *next = NULL;
		     !dwarf_get_units(scopes->dwarf, next, &next, NULL, NULL, unit, NULL);)
			add_die_extents(scopes->units, unit);
		extents_sort(scopes->units);
	}
	const struct die_extent *found = extents_find(scopes->units, address);
	if (found)
		*unit = found->die;
	return found;
}

static void add_functions(struct unit_functions *functions, Dwarf_Die *parent, int depth)
{
	DIE_FOR_EACH_CHILD(die, parent) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram)
			add_die_extents(functions->extents, &die);
		if (depth < DIE_MAX_DEPTH && (functions->has_nested || tag == DW_TAG_namespace))
			add_functions(functions, &die, depth + 1);
	}
}

static const struct die_extent *find_function(struct scopes *scopes, Dwarf_Die *unit,
                                              uint64_t address)
{
	struct unit_functions *functions = g_hash_table_lookup(scopes->contents, unit->addr);
	if (!functions) {
		functions = g_new0(struct unit_functions, 1);
		functions->extents = g_array_new(FALSE, FALSE, sizeof(struct die_extent));
		add_functions(functions, unit, 0);
		extents_sort(functions->extents);
		g_hash_table_insert(scopes->contents, unit->addr, functions);
		g_array_append_vals(scopes->searched, unit, 1);
	}
	// Only lambdas and the like are defined inside other entries, and finding them is slow.
	if (!extents_find(functions->extents, address) && !functions->has_nested) {
		functions->has_nested = true;
		add_functions(functions, unit, 0);
		extents_sort(functions->extents);
	}
	return extents_find(functions->extents, address);
}

GArray *scopes_all_units(struct scopes *scopes)
{
	if (scopes->all)
		return scopes->all;
	scopes->all = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	Dwarf_Die unit;
	for (Dwarf_CU *next = NULL; scopes->split && !dwarf_get_units(scopes->dwarf, next, &next,
	                                                              NULL, NULL, &unit, NULL);) {
		const GArray *split = split_units_of(scopes->split, &unit);
		if (split)
			g_array_append_vals(scopes->all, split->data, split->len);
		else
			g_array_append_val(scopes->all, unit);
	}
	return scopes->all;
}

GArray *scopes_searched_units(struct scopes *scopes)
{
	return scopes->searched;
}

static void add_scope(struct function *function, Dwarf_Die *die, struct scope *parent, int nesting)
{
	struct scope *scope = g_new(struct scope, 1);
	bool is_block = parent && dwarf_tag(die) == DW_TAG_lexical_block;
	*scope = (struct scope){*die, parent, is_block ? parent->routine : scope,
	                        parent ? parent->depth + !is_block : 0};
	g_ptr_array_add(function->scopes, scope);
	struct scope_extent entry = {.scope = scope};
	Dwarf_Addr base = 0;
	for (ptrdiff_t cursor = 0; die_next_extent(die, &cursor, &base, &entry.extent);)
		g_array_append_val(function->extents, entry);
	DIE_FOR_EACH_CHILD(child, die) {
		int tag = dwarf_tag(&child);
		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		    nesting < 8 * DIE_MAX_DEPTH)
			add_scope(function, &child, scope, nesting + 1);
	}
}

const struct function *scopes_function_at(struct scopes *scopes, uint64_t address)
{
	Dwarf_Die unit;
	if (!scopes->split || !scopes_unit_at(scopes, address, &unit))
		return NULL;
	const GArray *split = split_units_of(scopes->split, &unit);
	if (split && split->len)
		unit = g_array_index(split, Dwarf_Die, 0);
	const struct die_extent *found = find_function(scopes, &unit, address);
	if (!found)
		return NULL;
	struct function *function = g_hash_table_lookup(scopes->functions, found->die.addr);
	if (function)
		return function;
	function = g_new(struct function, 1);
	function->scopes = g_ptr_array_new_with_free_func(g_free);
	function->extents = g_array_new(FALSE, FALSE, sizeof(struct scope_extent));
	Dwarf_Die die = found->die;
	add_scope(function, &die, NULL, 0);
	// Compilers list the hot part first.
	function->entry = g_array_index(function->extents, struct scope_extent, 0).extent.start;
	g_hash_table_insert(scopes->functions, die.addr, function);
	return function;
}

struct scope *function_scope_at(const struct function *function, uint64_t address)
{
	for (guint i = function->extents->len; i-- > 0;) {
		const struct scope_extent *entry =
		        &g_array_index(function->extents, struct scope_extent, i);
		if (extent_holds(entry->extent, address))
			return entry->scope;
	}
	return NULL;
}
