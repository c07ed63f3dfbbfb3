#include "infer/follow.h"

#include "code/callee.h"

enum {
	// Instructions followed in one function, with and without debug info.
	MAX_INSTRUCTIONS = 600,
	MAX_STRIPPED_INSTRUCTIONS = 100,
	MAX_EPILOGUE_INSTRUCTIONS = 24,
	MAX_PATHS = 24,
	MAX_CALL_DEPTH = 2,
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

static void expect_class(struct follower *follower, const char *name)
{
	follower->collector.usage->class_in_doubt |=
	        g_strcmp0(name, follower->path.class.name) != 0;
}

// Makes a copy of the running path wait at address.
static void add_path(struct follower *follower, uint64_t address)
{
	guint index = follower->paths->len;
	struct path *paths = (void *)follower->paths->data;
	while (index && paths[index - 1].machine.address < address)
		index--;
	if (index && paths[index - 1].machine.address == address) {
		expect_class(follower, paths[index - 1].class.name);
		for (int i = 0; i < REGISTER_SCRATCH; i++)
			if (follower->path.machine.registers[i].base == BASE_BLOCK)
				paths[index - 1].machine.registers[i] =
				        follower->path.machine.registers[i];
	} else if (follower->paths->len < MAX_PATHS) {
		g_array_insert_vals(follower->paths, index, &follower->path, 1);
		g_array_index(follower->paths, struct path, index).machine.address = address;
	} else {
		follower->diverged = true;
	}
}

// Constructors go from base to derived, and destructors back again.
static void note_class(struct follower *follower, const struct rtti_class *class)
{
	struct rtti_class *known = &follower->path.class;
	if (!known->name || rtti_derives(class, known))
		*known = *class;
	else if (!rtti_derives(known, class))
		expect_class(follower, class->name);
}

// A class's constructor stores the vtable pointer itself. What goes on past the bytes that another
// one has set up, and stores none, may be building a struct around that class.
static void note_reach(struct follower *follower, struct value address)
{
	struct usage *usage = follower->collector.usage;
	if (address.stride || address.offset <= usage->reach)
		return;
	usage->reach = address.offset;
	usage->class_may_be_member |= follower->class_is_callees && !follower->escaped;
}

// Compilers merge the allocations of classes of one size, so all paths must agree.
static void settle_class(struct follower *follower)
{
	struct usage *usage = follower->collector.usage;
	if (follower->has_settled)
		expect_class(follower, usage->class.name);
	if (!usage->class.name)
		usage->class = follower->path.class;
	follower->has_settled = true;
}

static void note_store_in_block(struct follower *follower, struct machine *machine,
                                struct value address, struct value value)
{
	struct usage *usage = follower->collector.usage;
	clues_in_constructors(&follower->collector, machine);
	if (value.base == BASE_BLOCK && !value.stride && !address.stride &&
	    value.offset > address.offset && !usage->inner_pointer_target) {
		usage->inner_pointer_place = address.offset;
		usage->inner_pointer_target = value.offset;
	}
	note_reach(follower, address);
	if (!address.stride && (uint64_t)address.offset < USAGE_MAPPED_BYTES)
		usage->stored_at[address.offset] = true;
	if (address.stride > address.offset)
		usage->index_stride = address.stride;
	if (address.offset || address.stride)
		return;
	struct rtti_class class = rtti_class_of(usage->code, value);
	bool is_unknown = value.base == BASE_FRAME ? value.offset == UNSURVEYED_FRAME_POINTER
	                                           : value.base == BASE_NONE && value.stride;
	if (class.name) {
		note_class(follower, &class);
		follower->class_is_callees = usage->class_may_be_member = false;
	} else if (is_unknown && !follower->escaped) {
		usage->class_in_doubt = usage->stores_unknown = true;
	}
}

void follow_note_store(void *context, struct machine *machine, struct value address,
                       struct value value)
{
	struct follower *follower = context;
	if (address.base == BASE_BLOCK)
		note_store_in_block(follower, machine, address, value);
	if (value.base != BASE_BLOCK || address.base == BASE_BLOCK)
		return;
	bool typed = clues_in_destination(&follower->collector, machine, address, value);
	if (address.base == BASE_FRAME)
		return;
	follower->escaped = follower->collector.usage->retained = true;
	int argument =
	        machine_argument_number(follower->collector.usage->code->architecture, address);
	// Without the function's start, what looks like an argument is only an old register.
	if (!typed && argument >= 0 && machine->body->function && !follower->stored.kind)
		follower->stored = (struct handover){
		        HANDOVER_ARGUMENT, argument,     address.offset,
		        value.offset,      value.stride, follower->collector.conditional};
}

// What a function does with the block as an argument.
static const struct usage *usage_in_callee(const struct follower *caller, uint64_t entry,
                                           int argument)
{
	struct code *code = caller->collector.usage->code;
	int depth = caller->depth + 1;
	struct usage *usage = NULL;
	if (!usages_intern((struct usage_key){code, entry, argument, 0, depth}, &usage))
		return usage;
	struct body *body = code_body(code, entry);
	if (!body || body->entry != entry)
		return usage;
	struct machine machine;
	machine_enter(&machine, body);
	machine.registers[code->architecture->arguments[argument]] =
	        (struct value){.base = BASE_BLOCK};
	follow_block(
	        &(struct follower){.collector = {.usage = usage, .body = body}, .depth = depth},
	        &machine);
	return usage;
}

// Returns what the callee leaves in the result register, if that is the block.
static struct value enter_callee(struct follower *follower, const struct callee *callee,
                                 int argument, struct value pointer)
{
	const struct usage *inner = usage_in_callee(follower, callee->address, argument);
	for (guint i = 0; i < inner->clues->len; i++) {
		struct clue clue = g_array_index(inner->clues, struct clue, i);
		clue.level = 0;
		if (!clue.offset && !clue.offset_unknown)
			clues_add(&follower->collector, clue, pointer);
	}
	note_reach(follower, value_add(pointer, value_constant(inner->reach), 1, 0));
	if (inner->class.name && !inner->class_in_doubt && !argument && !pointer.offset &&
	    !pointer.stride) {
		note_class(follower, &inner->class);
		follower->class_is_callees = true;
		follower->collector.usage->class_may_be_member = inner->class_may_be_member;
	}
	if (inner->handover.kind != HANDOVER_RESULT || inner->handover.conditional)
		return value_constant(0);
	struct value moved = {.offset = inner->handover.offset,
	                      .stride = inner->handover.offset_unknown};
	return value_add(pointer, moved, 1, 0);
}

static bool is_worth_entering(const struct follower *follower, const struct callee *callee,
                              int argument, struct value pointer)
{
	if (!callee->address || follower->depth == MAX_CALL_DEPTH || pointer.stride)
		return false;
	// Without debug info only a constructor can tell anything.
	return callee->function || (!argument && !pointer.offset && !follower->escaped);
}

// False if the path ends there. The machine is left as the call returns.
static bool pass_call(struct follower *follower, struct machine *machine, struct callee *callee)
{
	static const char *const releasers[] = {"free", "_Zd?Pv*", NULL};
	static const char *const returners[] = {"memset",  "memcpy", "memmove",      "strcpy",
	                                        "strncpy", "strcat", "__mem???_chk", NULL};
	const struct architecture *architecture = follower->collector.usage->code->architecture;
	struct value first = machine->registers[architecture->arguments[0]];
	callee_examine(follower->collector.usage->code, callee);
	if (callee->never_returns ||
	    (first.base == BASE_BLOCK && symbol_matches(callee->name, releasers)))
		return false;
	clues_in_arguments(&follower->collector, machine, callee);
	if (first.base == BASE_BLOCK)
		note_reach(follower, first);
	bool returns_first = first.base == BASE_BLOCK && symbol_matches(callee->name, returners);
	struct value result = returns_first ? first : value_constant(0);
	for (int i = 0; i < architecture->argument_count && !returns_first; i++) {
		struct value pointer = machine->registers[architecture->arguments[i]];
		if (pointer.base != BASE_BLOCK || !is_worth_entering(follower, callee, i, pointer))
			continue;
		struct value returned = enter_callee(follower, callee, i, pointer);
		if (returned.base == BASE_BLOCK)
			result = returned;
	}
	machine_return_from(machine, callee, callee->clobbers);
	if (result.base == BASE_BLOCK)
		machine->registers[architecture->result] = result;
	return true;
}

// A path that has lost the block has merely failed if it goes on to return a constant.
static void end_path(struct follower *follower, struct machine *machine)
{
	struct code *code = follower->collector.usage->code;
	bool others_matter = follower->paths->len || follower->collector.usage->handover.kind;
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
	follower->diverged |= !value_is_constant(machine->registers[code->architecture->result]);
	settle_class(follower);
}

static void note_return(struct follower *follower, const struct machine *machine)
{
	struct code *code = follower->collector.usage->code;
	const struct function *function = machine->body->function;
	struct source_type *type =
	        function ? source_type_of(code->types, function_die(function)) : NULL;
	struct value result = machine->registers[code->architecture->result];
	struct value second = machine->registers[code->architecture->second_result];
	struct handover *handover = &follower->collector.usage->handover;
	bool in_second = second.base == BASE_BLOCK && type && type->size == 16 &&
	                 pointer_place_at(type, 8, 0).found &&
	                 (result.base != BASE_BLOCK || !pointer_place_at(type, 0, 0).found);
	if (in_second)
		result = second;
	settle_class(follower);
	if (result.base != BASE_BLOCK || (function && !type)) {
		follower->diverged |= !value_is_constant(result);
		return;
	}
	bool differs = handover->kind && handover->offset != result.offset;
	handover->offset_unknown |= differs || result.stride;
	handover->offset = result.offset;
	handover->kind = in_second ? HANDOVER_SECOND_RESULT : HANDOVER_RESULT;
	follower->escaped = true;
}

// Returns where the running path goes on. The block is never NULL.
static uint64_t branch(struct follower *follower, const struct instruction *instruction)
{
	uint64_t next = instruction->address + instruction->length;
	bool jumps_on_zero = instruction->condition == CONDITION_ZERO;
	uint64_t if_zero = jumps_on_zero ? instruction->target : next;
	uint64_t otherwise = jumps_on_zero ? next : instruction->target;
	bool tests_zero = instruction->condition != CONDITION_OTHER;
	if (tests_zero && follower->path.machine.known_not_zero)
		return otherwise;
	add_path(follower, otherwise);
	// Compilers reuse a register that they know to be zero as the NULL of a failure.
	if (tests_zero)
		machine_assume_zero(&follower->path.machine);
	return if_zero;
}

// Returns where the path goes on; 0 if it has ended.
static uint64_t advance(struct follower *follower, struct machine *machine)
{
	struct code *code = follower->collector.usage->code;
	const struct instruction *instruction = code_instruction(code, machine->address);
	uint64_t next = instruction->address + instruction->length;
	clues_in_variables(&follower->collector, machine);
	machine_execute(machine, instruction, follow_note_store, follower);
	struct pointer target = machine_target(machine, instruction);
	bool stays = !target.import && extents_find(machine->body->extents, target.address);
	switch (instruction->flow) {
	case FLOW_BRANCH:
		return stays ? branch(follower, instruction) : next;
	case FLOW_CALL:
		return pass_call(follower, machine, code_callee(code, target)) ? next : 0;
	case FLOW_JUMP:
		if (stays)
			return target.address;
		if (pass_call(follower, machine, code_callee(code, target)))
			note_return(follower, machine);
		return 0;
	case FLOW_RETURN:
		note_return(follower, machine);
		return 0;
	case FLOW_TRAP:
		return 0;
	default:
		return next;
	}
}

static void add_result_clue(struct follower *follower, const struct function *function)
{
	struct usage *usage = follower->collector.usage;
	struct source_type *result = source_type_of(usage->code->types, function_die(function));
	if (!result)
		return;
	struct source_type *target =
	        pointer_place_at(result, usage->handover.kind == HANDOVER_RESULT ? 0 : 8, 0).target;
	usage->returns_other = !target || !source_type_is_byte(target);
	follower->collector.conditional = usage->handover.conditional;
	if (result->size <= 16 && follower->collector.site)
		clues_in_result(&follower->collector, function,
		                (struct clue){.type = target, .level = -1},
		                (struct value){.offset = usage->handover.offset,
		                               .stride = usage->handover.offset_unknown});
}

// Returns where the running path goes on; 0 if it has ended.
static uint64_t visit(struct follower *follower, uint64_t start)
{
	struct machine *machine = &follower->path.machine;
	uint64_t earlier = word_map_get(&follower->visited, machine->address);
	follower->collector.conditional = follower->paths->len || follower->diverged;
	if (earlier) {
		// At the start, a loop has come round to its next block.
		if (machine->address == start)
			settle_class(follower);
		else
			expect_class(follower, (const char *)(earlier - 1));
	} else if (!holds_block(machine)) {
		end_path(follower, machine);
	} else if (extents_find(machine->body->extents, machine->address)) {
		word_map_intern(&follower->visited, machine->address,
		                1 + (uintptr_t)follower->path.class.name);
		return advance(follower, machine);
	}
	return 0;
}

static void run_paths(struct follower *follower, const struct machine *start)
{
	GArray *paths = follower->paths;
	guint limit = start->body->function ? MAX_INSTRUCTIONS : MAX_STRIPPED_INSTRUCTIONS;
	follower->path.machine = *start;
	add_path(follower, start->address);
	while (paths->len) {
		follower->path = g_array_index(paths, struct path, paths->len - 1);
		g_array_set_size(paths, paths->len - 1);
		uint64_t *next = &follower->path.machine.address;
		while (*next && follower->visited.count < limit &&
		       (!paths->len ||
		        *next < g_array_index(paths, struct path, paths->len - 1).machine.address))
			*next = visit(follower, start->address);
		if (*next && follower->visited.count < limit) {
			add_path(follower, *next);
		} else if (*next) {
			// The derived class's turn may not have come yet.
			follower->collector.usage->class_in_doubt |= !follower->escaped;
			settle_class(follower);
		}
	}
}

void follow_block(struct follower *follower, const struct machine *start)
{
	g_autoptr(GArray) paths = follower->paths = g_array_new(FALSE, FALSE, sizeof(struct path));
	struct usage *usage = follower->collector.usage;
	struct body *body = start->body;
	run_paths(follower, start);
	word_map_clear(&follower->visited);
	word_map_clear(&follower->collector.heard);
	usage->handover.conditional = follower->diverged;
	if (usage->handover.kind && body->function) {
		add_result_clue(follower, body->function);
	} else if (!usage->handover.kind && follower->stored.kind) {
		usage->handover = follower->stored;
		usage->retained = false;
	}
	if (body->is_folded || usage->is_merged)
		g_array_set_size(usage->clues, 0);
}
