#include "infer/walk.h"

enum {
	// Instructions followed in one function, with and without debug info.
	MAX_INSTRUCTIONS = 600,
	MAX_STRIPPED_INSTRUCTIONS = 100,
	MAX_EPILOGUE_INSTRUCTIONS = 24,
	MAX_PATHS = 24,
};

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
void walk_note_class(struct walk *walk, const struct rtti_class *class)
{
	struct rtti_class *known = &walk->path.class;
	if (!known->name || rtti_derives(class, known))
		*known = *class;
	else if (!rtti_derives(known, class))
		expect_class(walk, class->name);
}

// A class's constructor stores the vtable pointer itself. What goes on past the bytes that another
// one has set up, and stores none, may be building a struct around that class.
void walk_note_reach(struct walk *walk, struct value address)
{
	struct trail *trail = walk->observer.trail;
	if (address.stride || address.offset <= trail->reach)
		return;
	trail->reach = address.offset;
	trail->class_may_be_member |= walk->class_is_callees && !walk->escaped;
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
	walk_note_reach(walk, address);
	if (!address.stride && (uint64_t)address.offset < TRAIL_MAPPED_BYTES)
		trail->stored_at[address.offset] = true;
	if (address.stride > address.offset)
		trail->index_stride = address.stride;
	if (address.offset || address.stride)
		return;
	struct rtti_class class = rtti_class_of(trail->code, value);
	bool is_unknown = value.base == BASE_FRAME ? value.offset == UNSURVEYED_FRAME_POINTER
	                                           : value.base == BASE_NONE && value.stride;
	if (class.name) {
		walk_note_class(walk, &class);
		walk->class_is_callees = trail->class_may_be_member = false;
	} else if (is_unknown && !walk->escaped) {
		trail->class_in_doubt = trail->stores_unknown = true;
	}
}

void walk_note_store(void *context, struct machine *machine, struct value address,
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
	int argument = machine_argument_number(walk->observer.trail->code->architecture, address);
	// Without the function's start, what looks like an argument is only an old register.
	if (!typed && argument >= 0 && machine->body->function && !walk->stored.kind)
		walk->stored = (struct handover){HANDOVER_ARGUMENT, argument,
		                                 address.offset,    value.offset,
		                                 value.stride,      walk->observer.conditional};
}

// A path that has lost the block has merely failed if it goes on to return a constant.
static void end_path(struct walk *walk, struct machine *machine)
{
	struct code *code = walk->observer.trail->code;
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
	struct code *code = walk->observer.trail->code;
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
	struct code *code = walk->observer.trail->code;
	const struct instruction *instruction = code_instruction(code, machine->address);
	uint64_t next = instruction->address + instruction->length;
	clues_in_variables(&walk->observer, machine);
	machine_execute(machine, instruction, walk_note_store, walk);
	struct pointer target = machine_target(machine, instruction);
	bool stays = !target.import && extents_find(machine->body->extents, target.address);
	switch (instruction->flow) {
	case FLOW_BRANCH:
		return stays ? branch(walk, instruction) : next;
	case FLOW_CALL:
		return walk_pass_call(walk, machine, code_callee(code, target)) ? next : 0;
	case FLOW_JUMP:
		if (stays)
			return target.address;
		if (walk_pass_call(walk, machine, code_callee(code, target)))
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
		clues_in_result(&walk->observer, function,
		                (struct clue){.type = target, .level = -1},
		                (struct value){.offset = trail->handover.offset,
		                               .stride = trail->handover.offset_unknown});
}

// Returns where the running path goes on; 0 if it has ended.
static uint64_t visit(struct walk *walk, uint64_t start)
{
	struct machine *machine = &walk->path.machine;
	uint64_t earlier = word_map_get(&walk->visited, machine->address);
	walk->observer.conditional = walk->paths->len || walk->diverged;
	if (earlier) {
		// At the start, a loop has come round to its next block.
		if (machine->address == start)
			settle_class(walk);
		else
			expect_class(walk, (const char *)(earlier - 1));
	} else if (!holds_block(machine)) {
		end_path(walk, machine);
	} else if (extents_find(machine->body->extents, machine->address)) {
		word_map_intern(&walk->visited, machine->address,
		                1 + (uintptr_t)walk->path.class.name);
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
		while (*next && walk->visited.count < limit &&
		       (!paths->len ||
		        *next < g_array_index(paths, struct path, paths->len - 1).machine.address))
			*next = visit(walk, start->address);
		if (*next && walk->visited.count < limit) {
			add_path(walk, *next);
		} else if (*next) {
			// The derived class's turn may not have come yet.
			walk->observer.trail->class_in_doubt |= !walk->escaped;
			settle_class(walk);
		}
	}
}

void walk_follow(struct walk *walk, const struct machine *start)
{
	g_autoptr(GArray) paths = walk->paths = g_array_new(FALSE, FALSE, sizeof(struct path));
	struct trail *trail = walk->observer.trail;
	struct body *body = start->body;
	run_paths(walk, start);
	word_map_clear(&walk->visited);
	word_map_clear(&walk->observer.heard);
	trail->handover.conditional = walk->diverged;
	if (trail->handover.kind && body->function) {
		add_result_clue(walk, body->function);
	} else if (!trail->handover.kind && walk->stored.kind) {
		trail->handover = walk->stored;
		trail->retained = false;
	}
	if (body->is_folded || trail->is_merged)
		g_array_set_size(trail->clues, 0);
}
