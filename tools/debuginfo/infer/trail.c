#include "debuginfo/infer/clues.h"

enum {
	// Instructions followed in one function, with and without debug info.
	MAX_INSTRUCTIONS = 600,
	MAX_STRIPPED_INSTRUCTIONS = 100,
	MAX_EPILOGUE_INSTRUCTIONS = 24,
	MAX_CALL_DEPTH = 2,
	MAX_PATHS = 24,
	MAX_STRIPPED_SURVEY_BYTES = 4096,
};

// Where the frame pointer is taken to be when the function's start has not been read.
#define UNSURVEYED_FRAME_OFFSET (INT64_C(1) << 32)

struct trails {
	struct code *code;
	GHashTable *known; // struct trail_key -> struct trail
};

struct trail_key {
	uint64_t address;
	int64_t argument; // or minus the kind of result
	int64_t displacement;
	int64_t depth; // of calls from the function that received the block
};

struct path {
	struct machine machine;
	struct rtti_class class; // as far as it has been constructed
};

// Paths advance in the order of their addresses, so that they meet again after an if.
struct walk {
	struct observer observer;
	struct trails *trails;
	int depth;
	struct path path;    // the running one
	GArray *paths;       // the waiting ones, the lowest address last
	GHashTable *visited; // address -> name of the class by then
	struct handover stored;
	bool diverged; // a path has ended without handing over the block, and not as a failure
	bool escaped;
	bool has_settled; // a path has come to its end
};

static const struct trail *trail_in_callee(struct trails *trails, struct trail_key key);

static bool holds_block(const struct machine *machine)
{
	for (int i = 0; i < REGISTER_SCRATCH; i++)
		if (machine->registers[i].base == BASE_BLOCK)
			return true;
	for (int i = 0; i < machine->cell_count; i++)
		if (machine->cells[i].value.base == BASE_BLOCK)
			return true;
	return false;
}

static void expect_class(struct walk *walk, const char *name)
{
	walk->observer.trail->class_in_doubt |= g_strcmp0(name, walk->path.class.name) != 0;
}

// Makes a copy of the running path wait at address.
static void add_path(struct walk *walk, uint64_t address)
{
	guint index = walk->paths->len;
	struct path *paths = (void *)walk->paths->data;
	while (index && paths[index - 1].machine.address < address)
		index--;
	if (index && paths[index - 1].machine.address == address) {
		expect_class(walk, paths[index - 1].class.name);
		for (int i = 0; i < REGISTER_SCRATCH; i++)
			if (walk->path.machine.registers[i].base == BASE_BLOCK)
				paths[index - 1].machine.registers[i] =
				        walk->path.machine.registers[i];
	} else if (walk->paths->len < MAX_PATHS) {
		g_array_insert_vals(walk->paths, index, &walk->path, 1);
		g_array_index(walk->paths, struct path, index).machine.address = address;
	} else {
		walk->diverged = true;
	}
}

// Constructors go from base to derived, and destructors back again.
static void note_class(struct walk *walk, const struct rtti_class *class)
{
	struct rtti_class *known = &walk->path.class;
	if (!known->name || rtti_derives(class, known))
		*known = *class;
	else if (!rtti_derives(known, class))
		expect_class(walk, class->name);
}

// Compilers merge the allocations of classes of one size, so all paths must agree.
static void settle_class(struct walk *walk)
{
	struct trail *trail = walk->observer.trail;
	if (walk->has_settled)
		expect_class(walk, trail->class.name);
	if (!trail->class.name)
		trail->class = walk->path.class;
	walk->has_settled = true;
}

static void note_store_in_block(struct walk *walk, struct machine *machine, struct value address,
                                struct value value)
{
	struct trail *trail = walk->observer.trail;
	clues_in_constructors(&walk->observer, machine);
	if (value.base == BASE_BLOCK && !value.stride && !address.stride &&
	    value.offset > address.offset && !trail->inner_pointer_target) {
		trail->inner_pointer_place = address.offset;
		trail->inner_pointer_target = value.offset;
	}
	if (address.offset || address.stride)
		return;
	struct rtti_class class = rtti_class_of(trail->code, value);
	if (class.name)
		note_class(walk, &class);
	else if (value.base == BASE_NONE && value.stride && !walk->escaped)
		trail->class_in_doubt = trail->stores_unknown = true;
}

static int argument_number(const struct architecture *architecture, struct value value)
{
	for (int i = 0; i < architecture->argument_count; i++)
		if (value_origin(value) == (uint32_t)architecture->arguments[i] + 1)
			return i;
	return -1;
}

static void note_store(void *context, struct machine *machine, struct value address,
                       struct value value)
{
	struct walk *walk = context;
	if (address.base == BASE_BLOCK)
		note_store_in_block(walk, machine, address, value);
	if (value.base != BASE_BLOCK || address.base == BASE_BLOCK)
		return;
	bool typed = clues_in_destination(&walk->observer, machine, address, value);
	if (address.base == BASE_FRAME)
		return;
	walk->escaped = walk->observer.trail->retained = true;
	int argument = argument_number(walk->trails->code->architecture, address);
	// Without the function's start, what looks like an argument is only an old register.
	if (!typed && argument >= 0 && machine->body->function && !walk->stored.kind)
		walk->stored = (struct handover){HANDOVER_ARGUMENT, argument,
		                                 address.offset,    value.offset,
		                                 value.stride,      walk->observer.conditional};
}

// Returns what the callee leaves in the result register, if that is the block.
static struct value enter_callee(struct walk *walk, const struct callee *callee, int argument,
                                 struct value pointer)
{
	const struct trail *inner = trail_in_callee(
	        walk->trails, (struct trail_key){callee->address, argument, 0, walk->depth + 1});
	for (guint i = 0; i < inner->clues->len; i++) {
		struct clue clue = g_array_index(inner->clues, struct clue, i);
		clue.level = 0;
		if (!clue.offset && !clue.offset_unknown)
			clues_add(&walk->observer, clue, pointer);
	}
	if (inner->class.name && !inner->class_in_doubt && !argument && !pointer.offset &&
	    !pointer.stride)
		note_class(walk, &inner->class);
	if (inner->handover.kind != HANDOVER_RESULT || inner->handover.conditional)
		return value_constant(0);
	struct value moved = {.offset = inner->handover.offset,
	                      .stride = inner->handover.offset_unknown};
	return value_add(pointer, moved, 1, 0);
}

static bool is_worth_entering(const struct walk *walk, const struct callee *callee, int argument,
                              struct value pointer)
{
	if (!callee->address || walk->depth == MAX_CALL_DEPTH || pointer.stride)
		return false;
	// Without debug info only a constructor can tell anything.
	return callee->function || (!argument && !pointer.offset && !walk->escaped);
}

// False if the path ends here.
static bool pass_call(struct walk *walk, struct machine *machine, struct callee *callee)
{
	static const char *const releasers[] = {"free", "_Zd?Pv*", NULL};
	static const char *const returners[] = {"memset",  "memcpy", "memmove",      "strcpy",
	                                        "strncpy", "strcat", "__mem???_chk", NULL};
	const struct architecture *architecture = walk->trails->code->architecture;
	struct value first = machine->registers[architecture->arguments[0]];
	callee_examine(walk->trails->code, callee);
	if (callee->never_returns ||
	    (first.base == BASE_BLOCK && symbol_matches(callee->name, releasers)))
		return false;
	clues_in_arguments(&walk->observer, machine, callee);
	bool returns_first = first.base == BASE_BLOCK && symbol_matches(callee->name, returners);
	struct value result = returns_first ? first : value_constant(0);
	for (int i = 0; i < architecture->argument_count && !returns_first; i++) {
		struct value pointer = machine->registers[architecture->arguments[i]];
		if (pointer.base != BASE_BLOCK || !is_worth_entering(walk, callee, i, pointer))
			continue;
		struct value returned = enter_callee(walk, callee, i, pointer);
		if (returned.base == BASE_BLOCK)
			result = returned;
	}
	machine_return_from(machine, callee, callee->clobbers);
	if (result.base == BASE_BLOCK)
		machine->registers[architecture->result] = result;
	return true;
}

// A path that has lost the block has merely failed if it goes on to return a constant.
static void end_path(struct walk *walk, struct machine *machine)
{
	struct code *code = walk->trails->code;
	bool others_matter = walk->paths->len || walk->observer.trail->handover.kind;
	for (int i = 0; others_matter && i < MAX_EPILOGUE_INSTRUCTIONS; i++) {
		const struct instruction *instruction = code_instruction(code, machine->address);
		machine_execute(machine, instruction, NULL, NULL);
		if (instruction->flow == FLOW_CALL)
			machine_return_from(machine, &(struct callee){0},
			                    code->architecture->call_clobbers);
		if (instruction->flow == FLOW_RETURN || instruction->flow == FLOW_TRAP)
			break;
		machine->address = instruction->flow == FLOW_JUMP
		                           ? instruction->target
		                           : instruction->address + instruction->length;
	}
	walk->diverged |= !value_is_constant(machine->registers[code->architecture->result]);
	settle_class(walk);
}

static void note_return(struct walk *walk, const struct machine *machine)
{
	struct code *code = walk->trails->code;
	const struct function *function = machine->body->function;
	struct source_type *type =
	        function ? source_type_of(code->types, function_die(function)) : NULL;
	struct value result = machine->registers[code->architecture->result];
	struct value second = machine->registers[code->architecture->second_result];
	struct handover *handover = &walk->observer.trail->handover;
	bool in_second = second.base == BASE_BLOCK && type && type->size == 16 &&
	                 source_type_pointer_at(type, 8, 0).found &&
	                 (result.base != BASE_BLOCK || !source_type_pointer_at(type, 0, 0).found);
	if (in_second)
		result = second;
	settle_class(walk);
	if (result.base != BASE_BLOCK || (function && !type)) {
		walk->diverged |= !value_is_constant(result);
		return;
	}
	bool differs = handover->kind && handover->offset != result.offset;
	handover->offset_unknown |= differs || result.stride;
	handover->offset = result.offset;
	handover->kind = in_second ? HANDOVER_SECOND_RESULT : HANDOVER_RESULT;
	walk->escaped = true;
}

// Returns where the running path goes on. The block is never NULL.
static uint64_t branch(struct walk *walk, const struct instruction *instruction)
{
	uint64_t next = instruction->address + instruction->length;
	bool jumps_on_zero = instruction->condition == CONDITION_ZERO;
	uint64_t if_zero = jumps_on_zero ? instruction->target : next;
	uint64_t otherwise = jumps_on_zero ? next : instruction->target;
	bool tests_zero = instruction->condition != CONDITION_OTHER;
	if (tests_zero && walk->path.machine.known_not_zero)
		return otherwise;
	add_path(walk, otherwise);
	// Compilers reuse a register that they know to be zero as the NULL of a failure.
	if (tests_zero)
		machine_assume_zero(&walk->path.machine);
	return if_zero;
}

// Returns where the path goes on; 0 if it has ended.
static uint64_t advance(struct walk *walk, struct machine *machine)
{
	struct code *code = walk->trails->code;
	const struct instruction *instruction = code_instruction(code, machine->address);
	uint64_t next = instruction->address + instruction->length;
	clues_in_variables(&walk->observer, machine);
	machine_execute(machine, instruction, note_store, walk);
	struct pointer target = machine_target(machine, instruction);
	bool stays = !target.import && extents_find(machine->body->extents, target.address);
	switch (instruction->flow) {
	case FLOW_BRANCH:
		return stays ? branch(walk, instruction) : next;
	case FLOW_CALL:
		return pass_call(walk, machine, code_callee(code, target)) ? next : 0;
	case FLOW_JUMP:
		if (stays)
			return target.address;
		if (pass_call(walk, machine, code_callee(code, target)))
			note_return(walk, machine);
		return 0;
	case FLOW_RETURN:
		note_return(walk, machine);
		return 0;
	case FLOW_TRAP:
		return 0;
	default:
		return next;
	}
}

static void add_result_clue(struct walk *walk, const struct function *function)
{
	struct trail *trail = walk->observer.trail;
	struct source_type *result = source_type_of(trail->code->types, function_die(function));
	if (!result)
		return;
	struct source_type *target =
	        source_type_pointer_at(result, trail->handover.kind == HANDOVER_RESULT ? 0 : 8, 0)
	                .target;
	trail->returns_other = !target || !source_type_is_byte(target);
	walk->observer.conditional = trail->handover.conditional;
	if (result->size <= 16 && walk->observer.site)
		clues_add(&walk->observer,
		          (struct clue){.type = target,
		                        .kind = CLUE_RESULT,
		                        .level = -1,
		                        .function = dwarf_diename(function_die(function))},
		          (struct value){.offset = trail->handover.offset,
		                         .stride = trail->handover.offset_unknown});
}

// Returns where the running path goes on; 0 if it has ended.
static uint64_t visit(struct walk *walk, uint64_t start)
{
	struct machine *machine = &walk->path.machine;
	void *address = GSIZE_TO_POINTER(machine->address);
	void *class_name = NULL;
	walk->observer.conditional = walk->paths->len || walk->diverged;
	if (g_hash_table_lookup_extended(walk->visited, address, NULL, &class_name)) {
		// At the start, a loop has come round to its next block.
		if (machine->address == start)
			settle_class(walk);
		else
			expect_class(walk, class_name);
	} else if (!holds_block(machine)) {
		end_path(walk, machine);
	} else if (extents_find(machine->body->extents, machine->address)) {
		g_hash_table_insert(walk->visited, address, (void *)walk->path.class.name);
		return advance(walk, machine);
	}
	return 0;
}

static void run_paths(struct walk *walk, const struct machine *start)
{
	GArray *paths = walk->paths;
	guint limit = start->body->function ? MAX_INSTRUCTIONS : MAX_STRIPPED_INSTRUCTIONS;
	walk->path.machine = *start;
	add_path(walk, start->address);
	while (paths->len) {
		walk->path = g_array_index(paths, struct path, paths->len - 1);
		g_array_set_size(paths, paths->len - 1);
		uint64_t *next = &walk->path.machine.address;
		while (*next && g_hash_table_size(walk->visited) < limit &&
		       (!paths->len ||
		        *next < g_array_index(paths, struct path, paths->len - 1).machine.address))
			*next = visit(walk, start->address);
		if (*next && g_hash_table_size(walk->visited) < limit) {
			add_path(walk, *next);
		} else if (*next) {
			// The derived class's turn may not have come yet.
			walk->observer.trail->class_in_doubt |= !walk->escaped;
			settle_class(walk);
		}
	}
}

static void follow(struct walk *walk, const struct machine *start)
{
	g_autoptr(GArray) paths = walk->paths = g_array_new(FALSE, FALSE, sizeof(struct path));
	g_autoptr(GHashTable) visited = walk->visited = g_hash_table_new(NULL, NULL);
	struct trail *trail = walk->observer.trail;
	struct body *body = start->body;
	run_paths(walk, start);
	trail->handover.conditional = walk->diverged;
	if (trail->handover.kind && body->function) {
		add_result_clue(walk, body->function);
	} else if (!trail->handover.kind && walk->stored.kind) {
		trail->handover = walk->stored;
		trail->retained = false;
	}
	if (body->is_folded)
		g_array_set_size(trail->clues, 0);
}

static guint hash_key(const void *data)
{
	const struct trail_key *key = data;
	return (guint)(key->address * 31 + key->argument + 7 * key->depth);
}

static gboolean same_key(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct trail_key));
}

static void free_trail(void *data)
{
	g_array_unref(((struct trail *)data)->clues);
	g_free(data);
}

struct trails *trails_new(struct code *code)
{
	struct trails *trails = g_new(struct trails, 1);
	*trails = (struct trails){code,
	                          g_hash_table_new_full(hash_key, same_key, g_free, free_trail)};
	return trails;
}

void trails_free(struct trails *trails)
{
	g_hash_table_unref(trails->known);
	g_free(trails);
}

static struct trail *add_trail(struct trails *trails, const struct trail_key *key)
{
	struct trail *trail = g_new0(struct trail, 1);
	trail->code = trails->code;
	trail->clues = g_array_new(FALSE, FALSE, sizeof(struct clue));
	g_hash_table_insert(trails->known, g_memdup2(key, sizeof(*key)), trail);
	return trail;
}

static const struct trail *trail_in_callee(struct trails *trails, struct trail_key key)
{
	struct trail *trail = g_hash_table_lookup(trails->known, &key);
	if (trail)
		return trail;
	trail = add_trail(trails, &key);
	struct body *body = code_body(trails->code, key.address);
	if (!body || body->entry != key.address)
		return trail;
	struct machine machine;
	machine_enter(&machine, body);
	machine.registers[trails->code->architecture->arguments[key.argument]] =
	        (struct value){.base = BASE_BLOCK};
	follow(&(struct walk){.observer.trail = trail, .trails = trails, .depth = (int)key.depth},
	       &machine);
	return trail;
}

static enum allocation_kind allocation_kind_of(const struct callee *callee)
{
	if (g_str_has_prefix(callee->name, "_Znw"))
		return ALLOCATION_NEW;
	if (g_str_has_prefix(callee->name, "_Zna"))
		return ALLOCATION_NEW_ARRAY;
	return symbol_matches(callee->name,
	                      (const char *const[]){"*alloc*array*", "*calloc*", NULL})
	               ? ALLOCATION_COUNTED
	               : ALLOCATION_OTHER;
}

// The string's own code is in libstdc++, which seldom has debug info.
static bool makes_text(const struct body *body, const struct callee *callee)
{
	static const char *const owners[] = {"_ZNSt7__cxx1112basic_stringIc*",
	                                     "_ZNSt13basic_filebufIc*_M_allocate_internal_buffer*",
	                                     NULL};
	const struct symbol *symbol =
	        extents_find(body->code->binary->symbols->functions, body->entry);
	if (allocation_kind_of(callee) == ALLOCATION_OTHER)
		return strstr(callee->name, "9_M_create") && symbol_matches(callee->name, owners);
	return symbol && !body->function && symbol_matches(symbol->name, owners);
}

// Registers beyond these hold whatever was left in them.
static int count_parameters(const struct callee *callee)
{
	static const char *const unary[] = {"malloc", "valloc", "_Zn?m*", "strdup", NULL};
	static const char *const binary[] = {"calloc", "realloc", "aligned_alloc", "memalign",
	                                     NULL};
	if (symbol_matches(callee->name, unary))
		return 1;
	if (symbol_matches(callee->name, binary))
		return 2;
	if (!callee->function)
		return TRAIL_ARGUMENTS;
	int count = 0;
	DIE_FOR_EACH_CHILD(child, function_die(callee->function))
		count += dwarf_tag(&child) == DW_TAG_formal_parameter;
	return count;
}

// Sets the machine to just before the call.
static void approach_call(struct machine *machine, struct body *body,
                          const struct instruction *call, bool survey)
{
	if (survey && machine_before_call(machine, body, call->address + call->length))
		return;
	machine_enter(machine, body);
	for (int i = 0; i < REGISTER_SCRATCH; i++)
		if (machine->registers[i].base == BASE_NONE)
			machine->registers[i] = value_unknown(unknown_at(call->address - 1, i));
	const struct architecture *architecture = body->code->architecture;
	machine->registers[architecture->frame_pointer] =
	        (struct value){.base = BASE_FRAME, .offset = 2 * UNSURVEYED_FRAME_OFFSET};
	machine->registers[architecture->stack_pointer].offset = UNSURVEYED_FRAME_OFFSET;
	machine_execute(machine, call, NULL, NULL);
}

static void follow_call(struct walk walk, struct body *body, const struct instruction *call,
                        struct handover incoming, bool survey)
{
	const struct architecture *architecture = body->code->architecture;
	struct trail *trail = walk.observer.trail;
	struct machine machine;
	approach_call(&machine, body, call, survey);
	struct callee *callee = code_callee(body->code, machine_target(&machine, call));
	for (int i = 0; i < TRAIL_ARGUMENTS; i++)
		trail->arguments[i] = i < count_parameters(callee)
		                              ? machine.registers[architecture->arguments[i]]
		                              : value_constant(0);
	if (!strcmp(callee->name, "posix_memalign"))
		incoming = (struct handover){.kind = HANDOVER_ARGUMENT};
	struct value destination =
	        value_add(machine_register(&machine, architecture->arguments[incoming.argument]),
	                  value_constant(incoming.displacement), 1, 0);
	machine_return_from(&machine, callee, architecture->call_clobbers);
	machine.address = call->address;
	struct value block = {.base = BASE_BLOCK};
	if (incoming.kind == HANDOVER_ARGUMENT) {
		note_store(&walk, &machine, destination, block);
		machine_store(&machine, destination, block, 8);
	} else {
		machine.registers[incoming.kind == HANDOVER_RESULT ? architecture->result
		                                                   : architecture->second_result] =
		        block;
		// After a tail call, the function that was called is no longer on the stack.
		if (callee->result && !source_type_is_byte(callee->result))
			clues_add(&walk.observer,
			          (struct clue){.type = callee->result,
			                        .kind = CLUE_RESULT,
			                        .level = DIE_MAX_DEPTH,
			                        .function = dwarf_diename(
			                                function_die(callee->function))},
			          block);
	}
	machine.address = call->address + call->length;
	follow(&walk, &machine);
	if (walk.observer.site && !trail->clues->len && !trail->retained && !body->is_folded)
		clues_in_inlined_results(&walk.observer);
}

const struct trail *trails_after_call(struct trails *trails, uint64_t return_address,
                                      struct handover incoming)
{
	struct trail_key key = {return_address,
	                        incoming.kind == HANDOVER_ARGUMENT ? incoming.argument
	                                                           : -(int)incoming.kind,
	                        incoming.displacement, 0};
	struct trail *trail = g_hash_table_lookup(trails->known, &key);
	if (trail)
		return trail;
	trail = add_trail(trails, &key);
	struct code *code = trails->code;
	struct body *body = code_body(code, return_address - 1);
	const struct instruction *call =
	        body && code->architecture ? code_call_before(code, return_address) : NULL;
	struct walk walk = {.observer.trail = trail, .trails = trails};
	if (call) {
		struct machine machine;
		approach_call(&machine, body, call, false);
		const struct callee *callee = code_callee(code, machine_target(&machine, call));
		trail->callee = callee->address;
		trail->allocation = allocation_kind_of(callee);
		trail->makes_text = makes_text(body, callee);
	}
	if (body && body->function) {
		trail->has_debug_info = true;
		walk.observer.site = function_scope_at(body->function, return_address - 1);
		if (walk.observer.site && !body->is_folded)
			clues_in_allocator(&walk.observer);
	}
	// A clone of allocate that stands alone may have been merged with those for other types.
	if (trail->clues->len && body->function &&
	    dwarf_hasattr(function_die(body->function), DW_AT_abstract_origin) &&
	    !g_strcmp0(dwarf_diename(function_die(body->function)), "allocate"))
		trail->handover.kind = HANDOVER_RESULT;
	if (!call || trail->clues->len || trail->makes_text)
		return trail;
	follow_call(walk, body, call, incoming, body->function);
	// A loop may have loaded the vtable's address before the call.
	if (!body->function && trail->stores_unknown && trail->allocation == ALLOCATION_NEW &&
	    body_bytes(body) <= MAX_STRIPPED_SURVEY_BYTES) {
		trail->class_in_doubt = false;
		trail->class.name = NULL;
		follow_call(walk, body, call, incoming, true);
	}
	return trail;
}

bool trail_passes_size_on(const struct trail *trail)
{
	for (int i = 0; i < TRAIL_ARGUMENTS && trail->code->architecture; i++) {
		struct value argument = trail->arguments[i];
		if (argument.base == BASE_NONE && !argument.offset &&
		    argument_number(trail->code->architecture, argument) >= 0)
			return true;
	}
	return false;
}
