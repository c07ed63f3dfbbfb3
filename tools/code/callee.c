#include "code/callee.h"

#include "code/machine.h"

enum {
	MAX_STUB_INSTRUCTIONS = 6,
	MAX_EXAMINED_BYTES = 256,
};

static struct pointer look_through_stub(struct code *code, uint64_t address)
{
	struct body stub = {.code = code};
	struct machine machine;
	machine_enter(&machine, &stub);
	for (int i = 0; i < MAX_STUB_INSTRUCTIONS; i++) {
		const struct instruction *instruction = code_instruction(code, address);
		machine_execute(&machine, instruction, NULL, NULL);
		if (instruction->flow == FLOW_JUMP)
			return machine_target(&machine, instruction);
		if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_PADDING)
			break;
		address += instruction->length;
	}
	return (struct pointer){0};
}

struct callee *code_callee(struct code *code, struct pointer target)
{
	const void *key = target.import ? target.import : GSIZE_TO_POINTER(target.address);
	struct callee *callee = g_hash_table_lookup(code->callees, key);
	if (callee)
		return callee;
	callee = g_new0(struct callee, 1);
	g_hash_table_insert(code->callees, (void *)key, callee);
	const struct binary *binary = code->binary;
	if (!target.import && image_is_stub(binary->image, target.address))
		target = look_through_stub(code, target.address);
	callee->name = target.import ? target.import : "";
	if (target.import || !target.address)
		return callee;
	callee->address = target.address;
	const struct symbol *symbol = extents_find(binary->symbols->functions, target.address);
	if (symbol && symbol->extent.start == target.address)
		callee->name = symbol->name;
	const struct function *function = scopes_function_at(binary->scopes, target.address);
	if (function && function->entry == target.address) {
		callee->function = function;
		if (!function_is_folded(function, symbol))
			callee->result = source_type_pointee(
			        source_type_of(code->types, function_die(function)));
	}
	return callee;
}

struct callee *callee_behind(struct code *code, struct callee *callee)
{
	struct callee *next = callee->function
	                              ? code_callee(code, look_through_stub(code, callee->address))
	                              : callee;
	return next->function ? next : callee;
}

// gcc keeps values in scratch registers across a call if it has seen that they stay untouched.
static void examine_small_body(struct code *code, struct callee *callee, struct extent extent)
{
	uint64_t written = 0;
	bool leaves = false;
	for (uint64_t address = extent.start; address < extent.end;) {
		const struct instruction *instruction = code_instruction(code, address);
		address += instruction->length;
		for (const struct step *step = instruction->steps;
		     step < instruction->steps + instruction->step_count; step++)
			if (step->kind == STEP_FORGET)
				written |= step->sum.displacement;
			else if (step->kind != STEP_STORE && step->kind != STEP_TEST)
				written |= register_mask(step->target);
		bool jumps = instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
		bool jumps_out = jumps && !extent_holds(extent, instruction->target);
		leaves |= jumps_out || instruction->flow == FLOW_RETURN ||
		          instruction->flow == FLOW_TRAP;
		if (jumps_out || instruction->flow == FLOW_CALL) {
			struct callee *inner =
			        code_callee(code, (struct pointer){.address = instruction->target});
			if (~written & callee->clobbers)
				callee_examine(code, inner);
			written |= inner->clobbers;
		}
	}
	callee->clobbers &= written;
	callee->never_returns |= !leaves;
}

void callee_examine(struct code *code, struct callee *callee)
{
	static const char *const enders[] = {
	        "abort",         "exit",           "_exit",           "_Exit",
	        "err",           "errx",           "__assert_fail",   "__*_chk_fail",
	        "*longjmp*",     "pthread_exit",   "_Unwind_Resume",  "__cxa_throw*",
	        "__cxa_rethrow", "_ZSt*__throw_*", "_ZSt9terminatev", NULL};
	if (callee->examined)
		return;
	callee->examined = true;
	callee->clobbers = code->architecture->call_clobbers;
	callee->never_returns =
	        symbol_matches(callee->name, enders) ||
	        (callee->function && die_flag(function_die(callee->function), DW_AT_noreturn));
	struct extent extent = image_function_extent(code->binary->image, callee->address);
	if (callee->address && extent.start == callee->address &&
	    extent.end - extent.start <= MAX_EXAMINED_BYTES)
		examine_small_body(code, callee, extent);
}
