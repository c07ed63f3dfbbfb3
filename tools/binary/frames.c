// Turns a return address into functions, files and lines.
#include "binary/binary.h"

static const char *intern_and_free(struct profile *profile, char *text)
{
	const char *interned = profile_intern(profile, text);
	g_free(text);
	return interned;
}

static const char *name_symbol(struct binary *binary, struct profile *profile, const char *symbol)
{
	const char *name = g_hash_table_lookup(binary->names, symbol);
	if (!name) {
		name = intern_and_free(profile, symbol_readable_name(symbol));
		g_hash_table_insert(binary->names, (void *)symbol, (void *)name);
	}
	return name;
}

static const char *name_routine(struct binary *binary, struct profile *profile, Dwarf_Die *die)
{
	const char *linkage_name = die_linkage_name(die);
	if (linkage_name && symbol_is_mangled(linkage_name))
		return name_symbol(binary, profile, linkage_name);
	const char *name = dwarf_diename(die);
	if (!name || die_is_in_c(die))
		return name ? name_symbol(binary, profile, name) : NULL;
	return intern_and_free(profile, die_qualify(binary->parents, die, name));
}

// The symbol is better for a method, for C++ that DWARF gives no linkage name, and where it is the
// public alias of an internal name.
static const char *name_function(struct binary *binary, struct profile *profile,
                                 const struct function *function, Dwarf_Die *die)
{
	const struct symbol *symbol = extents_find(binary->symbols->functions, function->entry);
	const char *name = name_routine(binary, profile, die);
	if (!symbol)
		return name;
	const char *alias = name_symbol(binary, profile, symbol->name);
	bool better = !name || symbol->name[1] == '[' ||
	              (symbol_is_mangled(symbol->name) && !die_linkage_name(die)) ||
	              (name[0] == '_' && strstr(name, alias));
	return better ? alias : name;
}

static struct frame source_position(struct binary *binary, struct profile *profile,
                                    uint64_t address)
{
	Dwarf_Die unit;
	Dwarf_Line *line = scopes_unit_at(binary->scopes, address, &unit)
	                           ? dwarf_getsrc_die(&unit, address)
	                           : NULL;
	int number = 0;
	if (dwarf_lineno(line, &number))
		return (struct frame){0};
	char *file = die_source_path(&unit, dwarf_linesrc(line, NULL, NULL));
	return (struct frame){.file = intern_and_free(profile, file), .line = number};
}

void binary_name_location(struct binary *binary, struct profile *profile, struct location *location)
{
	g_hash_table_add(binary->return_addresses, GSIZE_TO_POINTER(location->address));
	// A return address may already belong to the next line, or to the next function.
	uint64_t call = location->address - 1;
	struct frame frame = source_position(binary, profile, call);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
	const struct function *function = scopes_function_at(binary->scopes, call);
	if (function) {
		struct scope *scope = function_scope_at(function, call)->routine;
		for (; scope->parent; scope = scope->parent->routine) {
			frame.function = name_routine(binary, profile, &scope->die);
			g_array_append_val(frames, frame);
			frame.file =
			        intern_and_free(profile, die_file(&scope->die, DW_AT_call_file));
			frame.line = die_number(&scope->die, DW_AT_call_line, 0);
		}
		frame.function = name_function(binary, profile, function, &scope->die);
		location->function_address = function->entry;
	} else {
		const struct symbol *symbol = extents_find(binary->symbols->functions, call);
		frame.function = symbol ? name_symbol(binary, profile, symbol->name) : NULL;
		location->function_address =
		        (symbol ? symbol->extent : image_function_extent(binary->image, call))
		                .start;
	}
	g_array_append_val(frames, frame);
	location_set_frames(profile, location, (struct frame *)frames->data, frames->len);
}
