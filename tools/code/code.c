#include "code/code.h"

static void free_body(void *data)
{
	struct body *body = data;
	g_array_unref(body->extents);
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
	code->signatures = g_hash_table_new(NULL, NULL);
	code->lost_types = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	const struct architecture *architecture = architecture_of(binary->file);
	code->disassembly = architecture ? disassembly_new(architecture, binary->image) : NULL;
	code->architecture = code->disassembly ? architecture : NULL;
	return code;
}

void code_free(struct code *code)
{
	g_clear_pointer(&code->usages, g_hash_table_unref);
	g_clear_pointer(&code->disassembly, disassembly_free);
	g_hash_table_unref(code->bodies);
	g_hash_table_unref(code->callees);
	g_clear_pointer(&code->variables, g_ptr_array_unref);
	g_clear_pointer(&code->globals, g_hash_table_unref);
	g_hash_table_unref(code->signatures);
	g_hash_table_unref(code->lost_types);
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
bool function_is_folded(const struct function *function, const struct symbol *symbol)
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
	body->is_folded = function && function_is_folded(function, symbol);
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
