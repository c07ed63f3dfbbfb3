#include "infer/clues.h"

#include "infer/lookalikes.h"
#include "types/type_search.h"

static const struct value block_start = {.base = BASE_BLOCK};

void clues_add(struct collector *collector, struct clue clue, struct value pointer)
{
	clue.offset = pointer.offset;
	clue.offset_unknown = pointer.stride;
	clue.conditional |= collector->conditional;
	clue.second_hand |= !collector->site;
	if (!clue.type || clue.type->tag == DW_TAG_subroutine_type ||
	    (clue.offset_unknown && clue.kind != CLUE_RESULT) ||
	    (clue.second_hand && source_type_is_byte(clue.type)) ||
	    (!collector->site && clue.conditional))
		return;
	GArray *clues = collector->usage->clues;
	for (guint i = 0; i < clues->len; i++) {
		const struct clue *known = &g_array_index(clues, struct clue, i);
		if (known->type == clue.type && known->offset == clue.offset &&
		    known->offset_unknown == clue.offset_unknown &&
		    known->second_hand <= clue.second_hand &&
		    known->conditional <= clue.conditional && known->level <= clue.level)
			return;
	}
	g_array_append_val(clues, clue);
}

// The innermost function, inlined or not, that holds both the scope and the site.
static struct scope *shared_routine(struct scope *scope, struct scope *site)
{
	scope = scope->routine;
	site = site->routine;
	while (scope != site) {
		if (scope->depth >= site->depth)
			scope = scope->parent->routine;
		else
			site = site->parent->routine;
	}
	return scope;
}

// It returns void *, or turns numbers into a char * as old allocators do. The code cannot show
// that once a constant size has been inlined.
static bool returns_raw_memory(const struct collector *collector, struct scope *routine)
{
	struct type_reader *types = collector->usage->code->types;
	struct source_type *result = source_type_of(types, &routine->die);
	if (!result || result->tag != DW_TAG_pointer_type)
		return false;
	const struct source_type *target = source_type_pointee(result);
	if (!target || !source_type_is_byte(target))
		return !target;
	bool takes_size = false;
	DIE_FOR_EACH_CHILD(child, &routine->die) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		const struct source_type *type = source_type_of(types, &child);
		if (!type || type->tag != DW_TAG_base_type)
			return false;
		takes_size = true;
	}
	return takes_size && value_is_constant(collector->usage->arguments[0]);
}

// Whether the same instructions may also stand for code that has another type there.
static bool is_shared(const struct collector *collector, struct scope *routine,
                      struct source_type *type)
{
	struct body *body = collector->body;
	return type && source_type_is_record(type) &&
	       (variable_has_lookalike(body, type) ||
	        routine_has_lookalike(body->code, body->function, &routine->die, type));
}

void clues_in_result(struct collector *collector, const struct function *function, struct clue clue,
                     struct value pointer)
{
	struct scope *routine = function->scopes->pdata[0];
	clue.kind = CLUE_RESULT;
	clue.function = dwarf_diename(&routine->die);
	clue.in_wrapper = returns_raw_memory(collector, routine);
	if (!routine_has_lookalike(collector->usage->code, function, &routine->die, clue.type))
		clues_add(collector, clue, pointer);
}

static void add_in_scope(struct collector *collector, struct clue clue, struct scope *scope,
                         struct value pointer)
{
	if (!clue.type)
		return;
	clue.function = dwarf_diename(&scope->routine->die);
	if (collector->site) {
		if (clue.kind == CLUE_VARIABLE && is_shared(collector, scope->routine, clue.type))
			return;
		struct scope *shared = shared_routine(scope, collector->site);
		clue.level = (int)shared->depth;
		clue.second_hand = clue.kind == CLUE_VARIABLE && shared != scope->routine;
		clue.in_wrapper =
		        clue.kind == CLUE_VARIABLE && returns_raw_memory(collector, shared);
	}
	clues_add(collector, clue, pointer);
}

bool clues_in_destination(struct collector *collector, struct machine *machine,
                          struct value address, struct value pointer)
{
	const struct function *function = machine->body->function;
	struct destination destination = machine_destination(machine, address);
	// Finding the scope is slow, and a store to the frame seldom needs it.
	bool needs_scope =
	        address.base != BASE_FRAME || (destination.place.target && !destination.scope);
	struct scope *here =
	        function && needs_scope ? function_scope_at(function, machine->address) : NULL;
	if (here && collector->site && address.base != BASE_FRAME)
		collector->keeper_depth =
		        MAX(collector->keeper_depth, shared_routine(here, collector->site)->depth);
	if (!destination.place.target)
		return false;
	struct clue clue = {.type = destination.place.target,
	                    .kind = destination.scope ? CLUE_VARIABLE : CLUE_FIELD,
	                    .name = destination.variable};
	if (!destination.variable) {
		clue.name = destination.place.field;
		clue.owner = destination.place.owner;
	}
	struct scope *scope = destination.scope ? destination.scope : here;
	if (scope)
		add_in_scope(collector, clue, scope, pointer);
	return true;
}

// A variable holds the block for many instructions, and would say the same at each.
static bool is_repeat(struct collector *collector, const struct placement *placement,
                      struct value pointer)
{
	if (pointer.offset || pointer.stride)
		return false;
	size_t count = collector->heard.count;
	word_map_intern(&collector->heard, (uintptr_t)placement + collector->conditional, true);
	return collector->heard.count == count;
}

void clues_in_variables(struct collector *collector, struct machine *machine)
{
	if (!machine->body->function)
		return;
	for (int number = 0; number < REGISTER_SCRATCH; number++) {
		if (machine->registers[number].base != BASE_BLOCK)
			continue;
		FOR_EACH_PLACEMENT(at, machine, number) {
			if (!placement_holds(at, machine->address) ||
			    is_repeat(collector, at, machine->registers[number]))
				continue;
			struct clue clue = {
			        .type = pointer_place_at(at->type, at->piece_offset, 0).target,
			        .kind = CLUE_VARIABLE,
			        .name = at->name,
			        // It may belong to the end of a path that does not lead here.
			        .conditional = at->extent.start == at->extent.end};
			add_in_scope(collector, clue, at->scope,
			             value_add(machine->registers[number],
			                       value_constant(at->offset), 1, 0));
		}
	}
	for (int i = 0; i < machine->cell_count; i++) {
		const struct cell *cell = &machine->cells[i];
		if (cell->value.base == BASE_BLOCK && cell->address.base == BASE_FRAME)
			clues_in_destination(collector, machine, cell->address, cell->value);
	}
}

static struct source_type *constructed_class(struct code *code, struct scope *routine)
{
	Dwarf_Die self;
	if (!die_follow(&routine->die, DW_AT_object_pointer, &self))
		return NULL;
	struct source_type *class = source_type_pointee(source_type_of(code->types, &self));
	return source_type_is_constructed_by(class, &routine->die) ? class : NULL;
}

void clues_in_constructors(struct collector *collector, struct machine *machine)
{
	const struct function *function = machine->body->function;
	struct scope *scope = function ? function_scope_at(function, machine->address) : NULL;
	if (!scope || !collector->site)
		return;
	const struct scope *shared = shared_routine(scope, collector->site);
	for (scope = scope->routine; scope != shared; scope = scope->parent->routine) {
		struct source_type *class = constructed_class(machine->body->code, scope);
		if (!is_shared(collector, scope, class))
			clues_add(collector,
			          (struct clue){.type = class,
			                        .kind = CLUE_CONSTRUCTOR,
			                        .second_hand = true},
			          block_start);
	}
}

// Another module's constructor has no DWARF here, but its name gives its class.
static void add_imported_constructor(struct collector *collector, const struct callee *callee,
                                     struct value self)
{
	if (!strstr(callee->name, "C1") || !symbol_is_mangled(callee->name))
		return;
	struct type_reader *types = collector->usage->code->types;
	g_autofree char *name = symbol_readable_name(callee->name);
	g_autoptr(GPtrArray) namesakes = type_search_namesakes(types, name);
	for (guint i = 0; i < namesakes->len; i++) {
		struct source_type *class = namesakes->pdata[i];
		g_autofree char *prefix =
		        die_qualify(types->binary->parents, &class->die, class->name);
		if (g_str_has_prefix(name, prefix) && g_str_has_prefix(name + strlen(prefix), "::"))
			clues_add(collector,
			          (struct clue){.type = class,
			                        .kind = CLUE_CONSTRUCTOR,
			                        .second_hand = true},
			          self);
	}
}

// As in push_back(new T) without optimisation, where the pointer is passed by reference.
// Returns the next argument's position, or -1 after a parameter that may not take one register.
static int add_references(struct collector *collector, struct machine *machine,
                          Dwarf_Die *parameters, const char *function, int position)
{
	const struct architecture *architecture = machine->body->code->architecture;
	DIE_FOR_EACH_CHILD(parameter, parameters) {
		if (position >= 0 && dwarf_tag(&parameter) == DW_TAG_GNU_formal_parameter_pack)
			position =
			        add_references(collector, machine, &parameter, function, position);
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
			continue;
		struct source_type *target =
		        source_type_pointee(source_type_of(machine->body->code->types, &parameter));
		if (!target || position < 0 || position == architecture->argument_count)
			return -1;
		const struct cell *cell = machine_cell(
		        machine, machine->registers[architecture->arguments[position++]]);
		if (cell && cell->value.base == BASE_BLOCK)
			clues_add(collector,
			          (struct clue){.type = source_type_pointee(target),
			                        .kind = CLUE_PARAMETER,
			                        .second_hand = true,
			                        .function = function},
			          cell->value);
	}
	return position;
}

// A returned record may take the first register, and an optimised clone may have lost parameters.
static bool has_plain_parameters(struct code *code, Dwarf_Die *function)
{
	struct source_type *result = source_type_of(code->types, function);
	return !(result && source_type_is_record(result)) &&
	       !dwarf_hasattr(function, DW_AT_abstract_origin);
}

void clues_in_arguments(struct collector *collector, struct machine *machine,
                        const struct callee *callee)
{
	struct value first = machine->registers[machine->body->code->architecture->arguments[0]];
	if (!machine->body->function)
		return;
	Dwarf_Die *function = callee->function ? function_die(callee->function) : NULL;
	if (function && has_plain_parameters(machine->body->code, function))
		add_references(collector, machine, function, dwarf_diename(function), 0);
	if (!function && first.base == BASE_BLOCK)
		add_imported_constructor(collector, callee, first);
	if (first.base == BASE_BLOCK && !first.offset)
		clues_in_constructors(collector, machine);
}

// Whether the function has no pointer at hand but the one that it is given by a call.
static bool has_no_other_pointer(struct code *code, Dwarf_Die *instance)
{
	Dwarf_Die origin = *instance;
	die_step_to_origin(&origin);
	DIE_FOR_EACH_CHILD(child, &origin) {
		int tag = dwarf_tag(&child);
		struct source_type *type = source_type_of(code->types, &child);
		if (tag == DW_TAG_lexical_block ||
		    ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
		     (!type || type->tag != DW_TAG_base_type)))
			return false;
	}
	return true;
}

void clues_in_inlined_results(struct collector *collector)
{
	struct code *code = collector->usage->code;
	struct scope *scope = collector->site->routine;
	while (scope->parent && returns_raw_memory(collector, scope))
		scope = scope->parent->routine;
	struct source_type *type = source_type_pointee(source_type_of(code->types, &scope->die));
	if (scope->parent && collector->keeper_depth < scope->depth &&
	    has_no_other_pointer(code, &scope->die) && !is_shared(collector, scope, type))
		clues_add(collector,
		          (struct clue){.type = type,
		                        .kind = CLUE_RESULT,
		                        .conditional = true,
		                        .second_hand = true,
		                        .level = (int)scope->depth,
		                        .function = dwarf_diename(&scope->die)},
		          block_start);
}

static bool is_standard(struct code *code, Dwarf_Die *routine)
{
	g_autofree char *scope = die_qualify(code->binary->parents, routine, "");
	return g_str_has_prefix(scope, "std::") ||
	       g_str_has_prefix(scope, "__gnu_cxx::new_allocator");
}

// make_unique, std::function and std::any apply new to their first template argument.
static struct source_type *type_made_by(struct code *code, const char *name, Dwarf_Die *routine)
{
	Dwarf_Die argument;
	bool stores_function =
	        g_str_has_prefix(name, "_M_create<") || g_str_has_prefix(name, "_S_create<");
	if ((!stores_function && !g_str_has_prefix(name, "make_unique")) ||
	    !die_template_argument(routine, &argument))
		return NULL;
	struct source_type *type = source_type_of(code->types, &argument);
	return stores_function && source_type_pointee(type) ? source_type_pointee(type) : type;
}

static struct source_type *type_allocated_by(struct code *code, const char *name,
                                             Dwarf_Die *routine)
{
	return strcmp(name, "allocate") ? type_made_by(code, name, routine)
	                                : source_type_pointee(source_type_of(code->types, routine));
}

// Another inlined allocator that has lost its call to operator new shares this one's.
static bool has_lookalike_allocator(struct body *body, struct source_type *type)
{
	if (!body->uncalled) {
		body->uncalled = g_ptr_array_new();
		for (guint i = 1; i < body->function->scopes->len; i++) {
			struct scope *scope = body->function->scopes->pdata[i];
			const char *name = dwarf_diename(&scope->die);
			struct source_type *made =
			        name ? type_allocated_by(body->code, name, &scope->die) : NULL;
			if (made && !scope_has_call(body->code, scope))
				g_ptr_array_add(body->uncalled, made);
		}
	}
	return has_lookalike_among(body->uncalled, type);
}

// Of nested allocate functions the outermost counts: the inner ones may have been merged with
// those for other types of the same size before they were inlined.
void clues_in_allocator(struct collector *collector)
{
	struct code *code = collector->usage->code;
	struct clue clue = {.kind = CLUE_ALLOCATOR};
	for (struct scope *scope = collector->site->routine; scope;
	     scope = scope->parent ? scope->parent->routine : NULL) {
		const char *name = dwarf_diename(&scope->die);
		if (!name || die_is_in_c(&scope->die) || !is_standard(code, &scope->die))
			break;
		if (g_str_has_prefix(name, "__libcpp_"))
			continue;
		bool is_allocate = !strcmp(name, "allocate");
		if (!is_allocate && (scope != collector->site->routine ||
		                     collector->usage->allocation == ALLOCATION_OTHER))
			break;
		clue.function = name;
		clue.type = type_allocated_by(code, name, &scope->die);
		if (!is_allocate || !clue.type)
			break;
	}
	collector->usage->is_merged = clue.type && code->architecture &&
	                              has_lookalike_allocator(collector->body, clue.type);
	if (!collector->usage->is_merged)
		clues_add(collector, clue, block_start);
}

void clues_in_copy(struct collector *collector, struct machine *machine,
                   const struct callee *callee)
{
	if (!strstr(callee->name, "memdup"))
		return;
	struct value original =
	        machine_register(machine, machine->body->code->architecture->arguments[0]);
	bool is_object = original.base == BASE_OBJECT && !original.offset && !original.stride;
	clues_add(collector,
	          (struct clue){.type = is_object ? original.type
	                                          : machine_destination(machine, original).whole,
	                        .kind = CLUE_COPY,
	                        .second_hand = true,
	                        .function = callee->name},
	          block_start);
}
