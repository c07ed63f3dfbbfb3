#include "infer/walk.h"

#define MAX_STRIPPED_SURVEY_BYTES 4096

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

const struct trail *trails_in_callee(struct trails *trails, uint64_t entry, int argument, int depth)
{
	struct trail_key key = {entry, argument, 0, depth};
	struct trail *trail = g_hash_table_lookup(trails->known, &key);
	if (trail)
		return trail;
	trail = add_trail(trails, &key);
	struct body *body = code_body(trails->code, entry);
	if (!body || body->entry != entry)
		return trail;
	struct machine machine;
	machine_enter(&machine, body);
	machine.registers[trails->code->architecture->arguments[argument]] =
	        (struct value){.base = BASE_BLOCK};
	walk_follow(&(struct walk){.observer = {.trail = trail, .body = body},
	                           .trails = trails,
	                           .depth = depth},
	            &machine);
	return trail;
}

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
	        (struct value){.base = BASE_FRAME, .offset = UNSURVEYED_FRAME_POINTER};
	machine->registers[architecture->stack_pointer].offset = UNSURVEYED_FRAME_POINTER / 2;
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
	clues_in_copy(&walk.observer, &machine, callee);
	if (!strcmp(callee->name, "posix_memalign"))
		incoming = (struct handover){.kind = HANDOVER_ARGUMENT};
	struct value destination =
	        value_add(machine_register(&machine, architecture->arguments[incoming.argument]),
	                  value_constant(incoming.displacement), 1, 0);
	machine_return_from(&machine, callee, architecture->call_clobbers);
	machine.address = call->address;
	struct value block = {.base = BASE_BLOCK};
	if (incoming.kind == HANDOVER_ARGUMENT) {
		walk_note_store(&walk, &machine, destination, block);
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
			        &walk.observer, maker->function,
			        (struct clue){.type = maker->result, .level = DIE_MAX_DEPTH},
			        block);
	}
	machine.address = call->address + call->length;
	walk_follow(&walk, &machine);
	if (walk.observer.site && !trail->clues->len && !body->is_folded && !trail->is_merged)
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
	struct walk walk = {.observer = {.trail = trail, .body = body}, .trails = trails};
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
		    machine_argument_number(trail->code->architecture, argument) >= 0)
			return true;
	}
	return false;
}
