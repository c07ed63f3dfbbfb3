#include "binary/frames.h"

static const char *intern_and_free(struct binary *binary, char *text)
{
	const char *interned = text ? g_string_chunk_insert_const(binary->strings, text) : NULL;
	g_free(text);
	return interned;
}

static const char *name_symbol(struct binary *binary, const char *symbol)
{
	const char *name = g_hash_table_lookup(binary->names, symbol);
	if (!name) {
		name = intern_and_free(binary, symbol_readable_name(symbol));
		g_hash_table_insert(binary->names, (void *)symbol, (void *)name);
	}
	return name;
}

static const char *name_routine(struct binary *binary, Dwarf_Die *die)
{
	const char *linkage_name = die_linkage_name(die);
	if (linkage_name && symbol_is_mangled(linkage_name))
		return name_symbol(binary, linkage_name);
	const char *name = dwarf_diename(die);
	if (!name || die_is_in_c(die))
		return name ? name_symbol(binary, name) : NULL;
	return intern_and_free(binary, die_qualify(binary->parents, die, name));
}

// The symbol is better for a method, for C++ that DWARF gives no linkage name, and where it is the
// public alias of an internal name.
static const char *name_function(struct binary *binary, const struct function *function,
                                 Dwarf_Die *die)
{
	const struct symbol *symbol = extents_find(binary->symbols->functions, function->entry);
	const char *name = name_routine(binary, die);
	if (!symbol)
		return name;
	const char *alias = name_symbol(binary, symbol->name);
	bool better = !name || symbol->name[1] == '[' ||
	              (symbol_is_mangled(symbol->name) && !die_linkage_name(die)) ||
	              (name[0] == '_' && strstr(name, alias));
	return better ? alias : name;
}

static struct frame source_position(struct binary *binary, uint64_t address)
{
	Dwarf_Die unit;
	Dwarf_Line *line = scopes_unit_at(binary->scopes, address, &unit)
	                           ? dwarf_getsrc_die(&unit, address)
	                           : NULL;
	int number = 0;
	if (dwarf_lineno(line, &number))
		return (struct frame){0};
	char *file = die_source_path(&unit, dwarf_linesrc(line, NULL, NULL));
	return (struct frame){.file = intern_and_free(binary, file), .line = number};
}

// Returns the address of the function.
static uint64_t add_frames(struct binary *binary, uint64_t call, GArray *frames)
{
	uint64_t function_address = 0;
	struct frame frame = source_position(binary, call);
	const struct function *function = scopes_function_at(binary->scopes, call);
	if (function) {
		struct scope *scope = function_scope_at(function, call)->routine;
		for (; scope->parent; scope = scope->parent->routine) {
			frame.function = name_routine(binary, &scope->die);
			g_array_append_val(frames, frame);
			frame.file =
			        intern_and_free(binary, die_file(&scope->die, DW_AT_call_file));
			frame.line = die_number(&scope->die, DW_AT_call_line, 0);
		}
		frame.function = name_function(binary, function, &scope->die);
		function_address = function->entry;
	} else {
		const struct symbol *symbol = extents_find(binary->symbols->functions, call);
		frame.function = symbol ? name_symbol(binary, symbol->name) : NULL;
		function_address =
		        (symbol ? symbol->extent : image_function_extent(binary->image, call))
		                .start;
	}
	g_array_append_val(frames, frame);
	return function_address;
}

const struct call_frames *binary_frames(struct binary *binary, uint64_t return_address)
{
	void *key = GSIZE_TO_POINTER(return_address);
	struct call_frames *call = g_hash_table_lookup(binary->return_addresses, key);
	if (call)
		return call;
	// A system library's types are sought only in the units of its calls.
	Dwarf_Die unit;
	if (binary->is_system_library &&
	    scopes_unit_at(binary->scopes, return_address - 1, &unit) &&
	    g_hash_table_add(binary->named_units, unit.addr))
		g_clear_pointer(&binary->decoded, binary->free_decoded);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
	// A return address may already belong to the next line, or to the next function.
	uint64_t function_address = add_frames(binary, return_address - 1, frames);
	call = g_malloc(sizeof(*call) + frames->len * sizeof(struct frame));
	*call = (struct call_frames){function_address, frames->len};
	memcpy(call->frames, frames->data, frames->len * sizeof(struct frame));
	g_hash_table_insert(binary->return_addresses, key, call);
	return call;
}
