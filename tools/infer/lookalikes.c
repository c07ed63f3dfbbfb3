#include "infer/lookalikes.h"

#include "base/order.h"
#include "base/word_map.h"

// What a function that left no code would have made.
struct lost_type {
	struct source_type *type;
	int signature;
};

struct routines {
	struct code *code;
	GHashTable *alive;       // names of the routines that have code
	GArray *without_code;    // Dwarf_Die
	struct word_map origins; // a set of the entries that gave those names
};

static bool are_alike(struct source_type *a, struct source_type *b)
{
	return a && b && a->size == b->size && source_type_is_record(a) &&
	       source_type_is_record(b) && !source_type_holds(a, 0, b) &&
	       !source_type_holds(b, 0, a) &&
	       source_type_is_library(a) == source_type_is_library(b);
}

bool has_lookalike_among(const GPtrArray *types, struct source_type *type)
{
	for (guint i = 0; i < types->len; i++)
		if (are_alike(types->pdata[i], type))
			return true;
	return false;
}

// The type that a local variable or a constructor's object points at; NULL for other entries.
static struct source_type *made_type(struct code *code, Dwarf_Die *routine, Dwarf_Die *die)
{
	bool is_object =
	        dwarf_tag(die) == DW_TAG_formal_parameter && die_flag(die, DW_AT_artificial);
	if (!is_object && dwarf_tag(die) != DW_TAG_variable)
		return NULL;
	struct source_type *type = source_type_pointee(source_type_of(code->types, die));
	return !is_object || source_type_is_constructed_by(type, routine) ? type : NULL;
}

// Merged functions have as many parameters, and the same kind of result.
static int signature_of(struct code *code, Dwarf_Die *routine)
{
	void *known = NULL;
	if (g_hash_table_lookup_extended(code->signatures, routine->addr, NULL, &known))
		return GPOINTER_TO_INT(known);
	Dwarf_Die origin = *routine;
	for (int i = 0; i < DIE_MAX_DEPTH && dwarf_hasattr(&origin, DW_AT_abstract_origin); i++)
		die_step_to_origin(&origin);
	const struct source_type *result = source_type_of(code->types, &origin);
	int signature = result ? result->tag : 0;
	DIE_FOR_EACH_CHILD(child, &origin)
		signature += (dwarf_tag(&child) == DW_TAG_formal_parameter) * DW_TAG_hi_user;
	g_hash_table_insert(code->signatures, routine->addr, GINT_TO_POINTER(signature));
	return signature;
}

// Each unit has its own entry for an inline function, so they are matched by name.
static const char *routine_name(Dwarf_Die routine)
{
	for (int i = 0; i < DIE_MAX_DEPTH && die_step_to_origin(&routine); i++)
		continue;
	return die_linkage_name(&routine) ? die_linkage_name(&routine) : dwarf_diename(&routine);
}

// False if it has no name. Most routines are further copies of a few inline functions.
static bool note_alive(struct routines *routines, Dwarf_Die routine)
{
	die_step_to_origin(&routine);
	if (word_map_get(&routines->origins, (uintptr_t)routine.addr))
		return true;
	const char *name = routine_name(routine);
	if (name) {
		g_hash_table_add(routines->alive, (void *)name);
		word_map_intern(&routines->origins, (uintptr_t)routine.addr, true);
	}
	return name;
}

static void count_routines(struct routines *routines, Dwarf_Die *parent, int depth)
{
	DIE_FOR_EACH_CHILD(die, parent) {
		int tag = dwarf_tag(&die);
		bool is_routine = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
		bool has_code = is_routine && (dwarf_hasattr(&die, DW_AT_low_pc) ||
		                               dwarf_hasattr(&die, DW_AT_ranges));
		bool is_named = has_code && note_alive(routines, die);
		if (!is_named && tag == DW_TAG_subprogram &&
		    !dwarf_hasattr(&die, DW_AT_declaration))
			g_array_append_val(routines->without_code, die);
		if (depth < DIE_MAX_DEPTH &&
		    (has_code || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace))
			count_routines(routines, &die, depth + 1);
	}
}

static void add_lost_types(GArray *lost_types, struct code *code, Dwarf_Die *routine,
                           Dwarf_Die *parent, int depth)
{
	bool takes_pointer = false;
	DIE_FOR_EACH_CHILD(die, parent) {
		struct source_type *type = made_type(code, routine, &die);
		if (type)
			g_array_append_vals(lost_types,
			                    &(struct lost_type){type, signature_of(code, routine)},
			                    1);
		else if (dwarf_tag(&die) == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH)
			add_lost_types(lost_types, code, routine, &die, depth + 1);
		else if (dwarf_tag(&die) == DW_TAG_formal_parameter)
			takes_pointer |= !!source_type_pointee(source_type_of(code->types, &die));
	}
	// An accessor leaves no code either, but it makes nothing.
	struct source_type *result = source_type_pointee(source_type_of(code->types, routine));
	if (!depth && result && !takes_pointer)
		g_array_append_vals(lost_types,
		                    &(struct lost_type){result, signature_of(code, routine)}, 1);
}

static int by_size(const void *one, const void *other)
{
	const struct lost_type *left = one, *right = other;
	return ORDER(left->type->size, right->type->size) ?: ORDER(left->signature, right->signature) ?: ORDER((uintptr_t)left->type, (uintptr_t)right->type);
}

static void sort_distinct(GArray *lost_types)
{
	g_array_sort(lost_types, by_size);
	struct lost_type *all = (void *)lost_types->data;
	guint count = 0;
	for (guint i = 0; i < lost_types->len; i++)
		if (!count || by_size(&all[count - 1], &all[i]))
			all[count++] = all[i];
	g_array_set_size(lost_types, count);
}

// By size. Without a unit, those of the whole binary.
static GArray *find_lost_types(struct code *code, Dwarf_Die *unit)
{
	g_autoptr(GHashTable) alive = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) without_code = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	struct routines routines = {code, alive, without_code, {0}};
	if (unit)
		count_routines(&routines, unit, 0);
	const GArray *all = unit ? NULL : scopes_all_units(code->binary->scopes);
	for (guint i = 0; all && i < all->len; i++)
		count_routines(&routines, &g_array_index(all, Dwarf_Die, i), 0);
	word_map_clear(&routines.origins);
	GArray *lost_types = g_array_new(FALSE, FALSE, sizeof(struct lost_type));
	for (guint i = 0; i < without_code->len; i++) {
		Dwarf_Die *routine = &g_array_index(without_code, Dwarf_Die, i);
		const char *name = routine_name(*routine);
		if (name && !g_hash_table_contains(alive, name))
			add_lost_types(lost_types, code, routine, routine, 0);
	}
	sort_distinct(lost_types);
	return lost_types;
}

bool routine_has_lookalike(struct code *code, const struct function *function, Dwarf_Die *routine,
                           struct source_type *type)
{
	Dwarf_Die unit;
	if (!type || !source_type_is_record(type) ||
	    !dwarf_diecu(function_die(function), &unit, NULL, NULL))
		return false;
	// Link-time optimisation merges across units.
	bool is_linked = !g_strcmp0(dwarf_diename(&unit), "<artificial>");
	void *key = is_linked ? NULL : unit.addr;
	GArray *lost_types = g_hash_table_lookup(code->lost_types, key);
	if (!lost_types) {
		lost_types = find_lost_types(code, is_linked ? NULL : &unit);
		g_hash_table_insert(code->lost_types, key, lost_types);
	}
	const struct lost_type *all = (const void *)lost_types->data;
	guint first = 0;
	for (guint end = lost_types->len; first < end;) {
		guint middle = first + (end - first) / 2;
		if (all[middle].type->size < type->size)
			first = middle + 1;
		else
			end = middle;
	}
	int signature = -1;
	for (guint i = first; i < lost_types->len && all[i].type->size == type->size; i++) {
		if (signature < 0)
			signature = signature_of(code, routine);
		if (all[i].signature == signature && are_alike(all[i].type, type))
			return true;
	}
	return false;
}

bool scope_has_call(struct code *code, struct scope *scope)
{
	struct extent extent;
	Dwarf_Addr base = 0;
	for (ptrdiff_t cursor = 0; die_next_extent(&scope->die, &cursor, &base, &extent);) {
		for (uint64_t address = extent.start; address < extent.end;) {
			const struct instruction *instruction = code_instruction(code, address);
			if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_TRAP)
				return true; // what cannot be decoded may be one
			address += instruction->length;
		}
	}
	return false;
}

// gcc may still give it the result of a call that its scope has lost.
static bool is_unplaced(const struct body *body, struct scope *scope, Dwarf_Die *variable)
{
	Dwarf_Attribute location;
	Dwarf_Op *steps = NULL;
	size_t count = 0;
	if (!dwarf_attr(variable, DW_AT_location, &location))
		return !dwarf_hasattr(variable, DW_AT_const_value);
	return !dwarf_getlocation(&location, &steps, &count) && count == 1 &&
	       steps->atom == DW_OP_reg0 + body->code->architecture->result &&
	       !scope_has_call(body->code, scope);
}

static GPtrArray *find_unplaced(struct body *body)
{
	GPtrArray *types = g_ptr_array_new();
	for (guint i = 0; i < body->function->scopes->len; i++) {
		struct scope *scope = body->function->scopes->pdata[i];
		DIE_FOR_EACH_CHILD(die, &scope->die) {
			struct source_type *type =
			        made_type(body->code, &scope->routine->die, &die);
			if (type && !source_type_is_library(type) && is_unplaced(body, scope, &die))
				g_ptr_array_add(types, type);
		}
	}
	return types;
}

bool variable_has_lookalike(struct body *body, struct source_type *type)
{
	if (!body->unplaced)
		body->unplaced = find_unplaced(body);
	return has_lookalike_among(body->unplaced, type);
}
