#include "code/variables.h"

// A long function has thousands of placements, of which few concern any one stretch of its code.
#define STRETCH_BYTES 512
#define HOLDERS (HOLDER_MEMORY + 1)

struct stretch {
	uint64_t start;
	uint32_t firsts[HOLDERS]; // where each holder's list begins
	const struct placement *lists[];
};

struct variables {
	GArray *placements;
	GHashTable *stretches; // by start
	const struct stretch *latest;
};

struct globals {
	GArray *defined;      // struct global, by address
	GHashTable *declared; // linker's name -> Dwarf_Die
};

struct global {
	struct extent extent;
	Dwarf_Die die;
};

static bool read_register(const Dwarf_Op *step, unsigned first_atom, int *number)
{
	*number = step->atom - (int)first_atom;
	return *number >= 0 && *number < REGISTER_SCRATCH;
}

static bool read_address(Dwarf_Attribute *location, const Dwarf_Op *step, uint64_t *address)
{
	Dwarf_Attribute indexed;
	*address = step->number;
	if (step->atom == DW_OP_addrx || step->atom == DW_OP_GNU_addr_index)
		return !dwarf_getlocation_attr(location, step, &indexed) &&
		       !dwarf_formaddr(&indexed, address);
	return step->atom == DW_OP_addr;
}

static int frame_base(const struct function *function)
{
	Dwarf_Attribute found;
	Dwarf_Op *steps = NULL;
	size_t count = 0;
	int number = 0;
	if (dwarf_getlocation(dwarf_attr(function_die(function), DW_AT_frame_base, &found), &steps,
	                      &count) ||
	    count != 1)
		return REGISTER_NONE;
	if (steps->atom == DW_OP_call_frame_cfa)
		return REGISTER_FRAME;
	return read_register(steps, DW_OP_reg0, &number) ? number : REGISTER_NONE;
}

static void add_piece(struct body *body, struct placement placement, Dwarf_Attribute *location,
                      const Dwarf_Op *steps, size_t count)
{
	bool is_value = count == 2 && steps[1].atom == DW_OP_stack_value;
	if (count != 1 && !is_value)
		return;
	uint64_t address = 0;
	placement.offset = (int64_t)steps->number;
	if (read_register(steps, DW_OP_reg0, &placement.base)) {
		is_value = true;
		placement.offset = 0;
	} else if (steps->atom == DW_OP_fbreg && !is_value) {
		placement.base = frame_base(body->function);
		if (placement.base == REGISTER_NONE)
			return;
	} else if (!is_value && read_address(location, steps, &address)) {
		placement.base = REGISTER_NONE;
		placement.offset = (int64_t)address;
	} else if (!read_register(steps, DW_OP_breg0, &placement.base)) {
		return;
	}
	if (is_value && placement.base >= body->code->architecture->general_count)
		return;
	placement.holder = is_value ? placement.base : HOLDER_MEMORY;
	g_array_append_val(body->variables->placements, placement);
}

static void add_expression(struct body *body, struct placement placement, Dwarf_Attribute *location,
                           const Dwarf_Op *steps, size_t count)
{
	size_t first = 0;
	for (size_t i = 0; i < count; i++) {
		if (steps[i].atom == DW_OP_bit_piece)
			return;
		if (steps[i].atom != DW_OP_piece)
			continue;
		placement.bytes = steps[i].number;
		add_piece(body, placement, location, steps + first, i - first);
		placement.piece_offset += placement.bytes;
		first = i + 1;
	}
	if (!first)
		add_piece(body, placement, location, steps, count);
}

static void add_variable(struct body *body, struct scope *scope, Dwarf_Die *die)
{
	Dwarf_Attribute location;
	if (!dwarf_attr(die, DW_AT_location, &location))
		return;
	struct source_type *type = source_type_of(body->code->types, die);
	if (!type || type->tag == DW_TAG_base_type || type->tag == DW_TAG_enumeration_type)
		return;
	struct placement placement = {
	        .scope = scope, .name = dwarf_diename(die), .type = type, .bytes = type->size};
	Dwarf_Addr base = 0;
	Dwarf_Op *steps = NULL;
	size_t count = 0;
	struct extent *extent = &placement.extent;
	for (ptrdiff_t cursor = 0;
	     (cursor = dwarf_getlocations(&location, cursor, &base, &extent->start, &extent->end,
	                                  &steps, &count)) > 0;) {
		if (extent->end != UINT64_MAX) {
			add_expression(body, placement, &location, steps, count);
			continue;
		}
		// A single location holds throughout the scope.
		for (ptrdiff_t part = 0; die_next_extent(&scope->die, &part, &base, extent);)
			add_expression(body, placement, &location, steps, count);
	}
}

static void free_variables(void *data)
{
	struct variables *variables = data;
	g_hash_table_unref(variables->stretches);
	g_array_unref(variables->placements);
	g_free(variables);
}

static void read_variables(struct body *body)
{
	body->variables = g_new0(struct variables, 1);
	if (!body->code->variables)
		body->code->variables = g_ptr_array_new_with_free_func(free_variables);
	g_ptr_array_add(body->code->variables, body->variables);
	body->variables->placements = g_array_new(FALSE, FALSE, sizeof(struct placement));
	body->variables->stretches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (guint i = 0; i < body->function->scopes->len; i++) {
		struct scope *scope = body->function->scopes->pdata[i];
		DIE_FOR_EACH_CHILD(die, &scope->die) {
			int tag = dwarf_tag(&die);
			if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
				add_variable(body, scope, &die);
		}
	}
}

static struct stretch *make_stretch(const GArray *placements, uint64_t start)
{
	g_autoptr(GPtrArray) near = g_ptr_array_new();
	uint32_t next[HOLDERS] = {0};
	for (guint i = 0; i < placements->len; i++) {
		struct placement *placement = &g_array_index(placements, struct placement, i);
		if (placement->extent.start - start < STRETCH_BYTES ||
		    extent_holds(placement->extent, start)) {
			g_ptr_array_add(near, placement);
			next[placement->holder]++;
		}
	}
	struct stretch *stretch =
	        g_malloc0(sizeof(*stretch) + (near->len + HOLDERS) * sizeof(void *));
	stretch->start = start;
	for (uint32_t holder = 0, first = 0; holder < HOLDERS; holder++) {
		stretch->firsts[holder] = first;
		first += next[holder] + 1;
		next[holder] = stretch->firsts[holder];
	}
	for (guint i = 0; i < near->len; i++) {
		const struct placement *placement = near->pdata[i];
		stretch->lists[next[placement->holder]++] = placement;
	}
	return stretch;
}

static const struct stretch *find_stretch(struct variables *variables, uint64_t start)
{
	struct stretch *stretch =
	        g_hash_table_lookup(variables->stretches, GSIZE_TO_POINTER(start));
	if (!stretch) {
		stretch = make_stretch(variables->placements, start);
		g_hash_table_insert(variables->stretches, GSIZE_TO_POINTER(start), stretch);
	}
	return stretch;
}

const struct placement *const *body_placements(struct body *body, uint64_t address, int holder)
{
	static const struct placement *const none;
	if (!body->function)
		return &none;
	if (!body->variables)
		read_variables(body);
	struct variables *variables = body->variables;
	uint64_t start = address - address % STRETCH_BYTES;
	if (!variables->latest || variables->latest->start != start)
		variables->latest = find_stretch(variables, start);
	return &variables->latest->lists[variables->latest->firsts[holder]];
}

static bool read_thread_local(const struct code *code, const Dwarf_Op *steps, size_t count,
                              uint64_t *address)
{
	if (count != 2 || steps->atom != DW_OP_const8u ||
	    (steps[1].atom != DW_OP_form_tls_address &&
	     steps[1].atom != DW_OP_GNU_push_tls_address))
		return false;
	*address = THREAD_POINTER - image_thread_local_bytes(code->binary->image) + steps->number;
	return true;
}

static void add_global(struct code *code, struct globals *globals, Dwarf_Die *die)
{
	Dwarf_Attribute location;
	Dwarf_Op *steps = NULL;
	size_t count = 0;
	struct global global = {.die = *die};
	if (!dwarf_getlocation(dwarf_attr(die, DW_AT_location, &location), &steps, &count) &&
	    (count == 1 ? read_address(&location, steps, &global.extent.start)
	                : read_thread_local(code, steps, count, &global.extent.start))) {
		const struct source_type *type = source_type_of(code->types, die);
		global.extent.end = global.extent.start + (type ? type->size : 0);
		g_array_append_val(globals->defined, global);
		return;
	}
	const char *name = die_linkage_name(die) ? die_linkage_name(die) : dwarf_diename(die);
	if (name && die_flag(die, DW_AT_external))
		g_hash_table_insert(globals->declared, (void *)name, g_memdup2(die, sizeof(*die)));
}

static void add_globals(struct code *code, struct globals *globals, Dwarf_Die *parent, int depth)
{
	DIE_FOR_EACH_CHILD(die, parent) {
		if (dwarf_tag(&die) == DW_TAG_variable)
			add_global(code, globals, &die);
		else if (dwarf_tag(&die) == DW_TAG_namespace && depth < DIE_MAX_DEPTH)
			add_globals(code, globals, &die, depth + 1);
	}
}

static void free_globals(void *data)
{
	struct globals *globals = data;
	g_array_unref(globals->defined);
	g_hash_table_unref(globals->declared);
	g_free(globals);
}

static struct globals *globals_of(struct code *code, const void *key, Dwarf_Die *units,
                                  size_t count)
{
	if (!code->globals)
		code->globals = g_hash_table_new_full(NULL, NULL, NULL, free_globals);
	struct globals *globals = g_hash_table_lookup(code->globals, key);
	if (globals)
		return globals;
	globals = g_new(struct globals, 1);
	globals->defined = g_array_new(FALSE, FALSE, sizeof(struct global));
	globals->declared = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for (size_t i = 0; i < count; i++)
		add_globals(code, globals, &units[i], 0);
	extents_sort(globals->defined);
	g_hash_table_insert(code->globals, (void *)key, globals);
	return globals;
}

bool code_global_at(struct code *code, uint64_t address, struct placement *placement)
{
	GArray *units = scopes_all_units(code->binary->scopes);
	struct global *global = extents_find(
	        globals_of(code, code, (void *)units->data, units->len)->defined, address);
	struct source_type *type = global ? source_type_of(code->types, &global->die) : NULL;
	if (type)
		*placement =
		        (struct placement){.type = type, .offset = (int64_t)global->extent.start};
	return type;
}

bool body_global_at(struct body *body, struct pointer address, struct placement *placement)
{
	if (!body->function)
		return false;
	Dwarf_Die unit;
	dwarf_diecu(function_die(body->function), &unit, NULL, NULL);
	struct globals *globals = globals_of(body->code, unit.addr, &unit, 1);
	struct global *defined = extents_find(globals->defined, address.address);
	const struct symbol *symbol =
	        extents_find(body->code->binary->symbols->objects, address.address);
	Dwarf_Die *die = NULL;
	uint64_t start = 0;
	if (address.import) {
		die = g_hash_table_lookup(globals->declared, address.import);
	} else if (defined) {
		die = &defined->die;
		start = defined->extent.start;
	} else if (symbol) {
		die = g_hash_table_lookup(globals->declared, symbol->name);
		start = symbol->extent.start;
	}
	struct source_type *type = die ? source_type_of(body->code->types, die) : NULL;
	if (type)
		*placement = (struct placement){
		        .name = dwarf_diename(die), .type = type, .offset = (int64_t)start};
	return type;
}
