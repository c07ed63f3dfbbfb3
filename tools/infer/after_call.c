#include "infer/after_call.h"

#include "code/callee.h"
#include "code/survey.h"
#include "infer/follow.h"

#define MAX_STRIPPED_SURVEY_BYTES 4096

static enum allocation_kind allocation_kind_of(const struct callee *callee)
{
	if (g_str_has_prefix(callee->name, "_Znw"))
		return ALLOCATION_NEW;
	if (g_str_has_prefix(callee->name, "_Zna"))
		return ALLOCATION_NEW_ARRAY;
	const char *alloc = strstr(callee->name, "alloc");
	return alloc && (strstr(alloc + strlen("alloc"), "array") || strstr(callee->name, "calloc"))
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
		return USAGE_ARGUMENTS;
	int count = 0;
	DIE_FOR_EACH_CHILD(child, function_die(callee->function))
		count += dwarf_tag(&child) == DW_TAG_formal_parameter;
	return count;
}

// Sets the machine to just before the call.
static void approach_call(struct machine *machine, struct body *body,
                          const struct instruction *call, bool survey)
{
	if (survey && survey_before_call(machine, body, call->address + call->length))
		return;
	machine_enter(machine, body);
	for (int i = 0; i < REGISTER_SCRATCH; i++)
		if (machine->registers[i].base == BASE_NONE)
			machine->registers[i] = value_unknown(unknown_at(call->address - 1, i));
	const struct architecture *architecture = body->code->architecture;
	machine->registers[architecture->frame_pointer] =
	        (struct value){.base = BASE_FRAME, .offset = UNSURVEYED_FRAME_POINTER};
	machine->registers[architecture->stack_pointer].offset = UNSURVEYED_FRAME_POINTER / 2;
	machine_execute(machine, call, NULL, NULL);
}

static void follow_call(struct follower follower, struct body *body, const struct instruction *call,
                        struct handover incoming, bool survey)
{
	const struct architecture *architecture = body->code->architecture;
	struct usage *usage = follower.collector.usage;
	struct machine machine;
	approach_call(&machine, body, call, survey);
	struct callee *callee = code_callee(body->code, machine_target(&machine, call));
	for (int i = 0; i < USAGE_ARGUMENTS; i++)
		usage->arguments[i] = i < count_parameters(callee)
		                              ? machine.registers[architecture->arguments[i]]
		                              : value_constant(0);
	clues_in_copy(&follower.collector, &machine, callee);
	if (!strcmp(callee->name, "posix_memalign"))
		incoming = (struct handover){.kind = HANDOVER_ARGUMENT};
	struct value destination =
	        value_add(machine_register(&machine, architecture->arguments[incoming.argument]),
	                  value_constant(incoming.displacement), 1, 0);
	machine_return_from(&machine, callee, architecture->call_clobbers);
	machine.address = call->address;
	struct value block = {.base = BASE_BLOCK};
	if (incoming.kind == HANDOVER_ARGUMENT) {
		follow_note_store(&follower, &machine, destination, block);
		machine_store(&machine, destination, block, 8);
	} else {
		machine.registers[incoming.kind == HANDOVER_RESULT ? architecture->result
		                                                   : architecture->second_result] =
		        block;
		// After a tail call, the function that was called is no longer on the stack.
		const struct callee *maker =
		        callee->result ? callee : callee_behind(body->code, callee);
		if (maker->result && !source_type_is_byte(maker->result))
			clues_in_result(
			        &follower.collector, maker->function,
			        (struct clue){.type = maker->result, .level = DIE_MAX_DEPTH},
			        block);
	}
	machine.address = call->address + call->length;
	follow_block(&follower, &machine);
	if (follower.collector.site && !usage->clues->len && !body->is_folded && !usage->is_merged)
		clues_in_inlined_results(&follower.collector);
}

const struct usage *usage_after_call(struct code *code, uint64_t return_address,
                                     struct handover incoming)
{
	struct usage_key key = {code, return_address,
	                        incoming.kind == HANDOVER_ARGUMENT ? incoming.argument
	                                                           : -(int)incoming.kind,
	                        incoming.displacement, 0};
	struct usage *usage = NULL;
	if (!usages_intern(key, &usage))
		return usage;
	struct body *body = code_body(code, return_address - 1);
	const struct instruction *call =
	        body && code->architecture ? code_call_before(code, return_address) : NULL;
	struct follower follower = {.collector = {.usage = usage, .body = body}};
	if (call) {
		struct machine machine;
		approach_call(&machine, body, call, false);
		const struct callee *callee = code_callee(code, machine_target(&machine, call));
		usage->callee = callee->address;
		usage->allocation = allocation_kind_of(callee);
		usage->makes_text = makes_text(body, callee);
	}
	if (body && body->function) {
		usage->has_debug_info = true;
		follower.collector.site = function_scope_at(body->function, return_address - 1);
		if (follower.collector.site && !body->is_folded)
			clues_in_allocator(&follower.collector);
	}

	if (!call || usage->clues->len || usage->makes_text)
		return usage;
	follow_call(follower, body, call, incoming, body->function);
	// A loop may have loaded the vtable's address before the call.
	if (!body->function && usage->stores_unknown && usage->allocation == ALLOCATION_NEW &&
	    body_bytes(body) <= MAX_STRIPPED_SURVEY_BYTES) {
		usage->class_in_doubt = false;
		usage->class.name = NULL;
		follow_call(follower, body, call, incoming, true);
	}
	return usage;
}
