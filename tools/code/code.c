#include "code/code.h"

#include "code/machine.h"

enum {
	MAX_STUB_INSTRUCTIONS = 6,
	MAX_EXAMINED_BYTES = 256,
};

static void free_body(void *data)
{
	struct body *body = data;
	g_array_unref(body->extents);
	g_clear_pointer(&body->variables, variables_free);
	g_clear_pointer(&body->surveyed, g_hash_table_unref);
	g_clear_pointer(&body->unplaced, g_ptr_array_unref);
	g_clear_pointer(&body->uncalled, g_ptr_array_unref);
	g_free(body);
}

static const struct architecture *architecture_of(const struct elf_file *file)
{
	const struct architecture *known[] = {&architecture_x86_64, &architecture_aarch64};
	for (size_t i = 0; file && i < G_N_ELEMENTS(known); i++)
		if (known[i]->machine == elf64_getehdr(file->elf)->e_machine)
			return known[i];
	return NULL;
}

struct code *code_new(struct binary *binary)
{
	struct code *code = g_new0(struct code, 1);
	code->binary = binary;
	code->types = type_reader_new(binary);
	code->bodies = g_hash_table_new_full(NULL, NULL, NULL, free_body);
	code->callees = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	code->globals = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)globals_free);
	code->signatures = g_hash_table_new(NULL, NULL);
	code->twins = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	const struct architecture *architecture = architecture_of(binary->file);
	code->disassembly = architecture ? disassembly_new(architecture, binary->image) : NULL;
	code->architecture = code->disassembly ? architecture : NULL;
	return code;
}

void code_free(struct code *code)
{
	g_clear_pointer(&code->disassembly, disassembly_free);
	g_hash_table_unref(code->bodies);
	g_hash_table_unref(code->callees);
	g_hash_table_unref(code->globals);
	g_hash_table_unref(code->signatures);
	g_hash_table_unref(code->twins);
	type_reader_free(code->types);
	g_free(code);
}

const struct instruction *code_call_before(struct code *code, uint64_t address)
{
	for (const uint8_t *length = code->architecture->call_lengths; *length; length++) {
		const struct instruction *call = code_instruction(code, address - *length);
		if (call->flow == FLOW_CALL && call->length == *length)
			return call;
	}
	return NULL;
}

// Link-time optimisation merges the clones of allocate for all types of one size, and keeps no
// second symbol.
static bool may_be_merged(const struct function *function, const struct symbol *symbol)
{
	return symbol && (symbol_is_folded(symbol) ||
	                  (strchr(symbol->name, '.') &&
	                   !g_strcmp0(dwarf_diename(function_die(function)), "allocate")));
}

struct body *code_body(struct code *code, uint64_t address)
{
	const struct function *function = scopes_function_at(code->binary->scopes, address);
	struct extent extent = image_function_extent(code->binary->image, address);
	uint64_t entry = function ? function->entry : extent.start;
	struct body *body = g_hash_table_lookup(code->bodies, GSIZE_TO_POINTER(entry));
	if (body || !entry)
		return body;
	body = g_new(struct body, 1);
	*body = (struct body){.code = code,
	                      .function = function,
	                      .entry = entry,
	                      .extents = g_array_new(FALSE, FALSE, sizeof(struct extent))};
	const struct symbol *symbol = extents_find(code->binary->symbols->functions, entry);
	body->is_folded = function && may_be_merged(function, symbol);
	if (!function)
		g_array_append_val(body->extents, extent);
	for (guint i = 0; function && i < function->extents->len; i++) {
		struct scope_extent *part =
		        &g_array_index(function->extents, struct scope_extent, i);
		if (!part->scope->parent)
			g_array_append_val(body->extents, part->extent);
	}
	extents_sort(body->extents);
	g_hash_table_insert(code->bodies, GSIZE_TO_POINTER(entry), body);
	return body;
}

uint64_t body_bytes(const struct body *body)
{
	uint64_t bytes = 0;
	for (guint i = 0; i < body->extents->len; i++) {
		struct extent extent = g_array_index(body->extents, struct extent, i);
		bytes += extent.end - extent.start;
	}
	return bytes;
}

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
		if (!may_be_merged(function, symbol))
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
