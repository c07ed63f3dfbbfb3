#include "resolve/objc_types.h"

#include "binary/die.h"
#include "binary/frames.h"
#include "layout/layout.h"
#include "layout/objc_class.h"

#include <string.h>

// From __main_block_invoke_2, __18-[Shelf add:]_block_invoke, or the demangler's words for C++.
static char *maker_of(const char *function)
{
	g_auto(GStrv) parts = g_regex_split_simple(
	        "^(?|invocation function for block in "
	        "(.+)|_?_\\d+(.+)_block_invoke[_\\d]*|__(.+)_block_invoke[_\\d]*)$",
	        function, G_REGEX_RAW, 0);
	return g_strv_length(parts) > 1 ? symbol_readable_name(parts[1]) : NULL;
}

static void name_closure(struct profile *profile, struct type *closure, GHashTable *binaries)
{
	const char *place = closure->name + strlen(RAW_CLOSURE_PREFIX);
	const char *plus = strrchr(place, '+');
	g_autofree char *module_name = plus ? g_strndup(place, plus - place) : NULL;
	GHashTableIter modules;
	g_hash_table_iter_init(&modules, binaries);
	for (void *module, *binary; g_hash_table_iter_next(&modules, &module, &binary);) {
		if (g_strcmp0(((struct module *)module)->name, module_name) != 0)
			continue;
		const struct call_frames *call =
		        binary_frames(binary, g_ascii_strtoull(plus + 1, NULL, 16) + 1);
		const struct frame *frame = &call->frames[call->count - 1];
		g_autofree char *maker = frame->function ? maker_of(frame->function) : NULL;
		if (!maker)
			continue;
		g_autofree char *name = g_strconcat(OBJC_CLOSURE_PREFIX, maker, NULL);
		closure->name = profile_intern(profile, name);
		return;
	}
}

static void read_widths(struct profile *profile, struct type *class, Dwarf_Die *die)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	DIE_FOR_EACH_CHILD(child, die) {
		const char *name = die_string(&child, DW_AT_name);
		uint64_t width = die_number(&child, DW_AT_bit_size, 0);
		if (name && width && width <= 64)
			g_hash_table_insert(by_name, (char *)name, GUINT_TO_POINTER(width));
	}
	g_autofree uint32_t *widths = g_new0(uint32_t, layout_member_count(class));
	for (uint32_t i = 0; i < layout_member_count(class); i++)
		widths[i] = GPOINTER_TO_UINT(
		        g_hash_table_lookup(by_name, layout_member(class, i)->name ?: ""));
	if (g_hash_table_size(by_name))
		objc_class_set_widths(profile, class, widths);
}

// The unit that implements a class has all of its ivars.
static void read_classes(struct profile *profile, GHashTable *classes, struct binary *binary)
{
	GArray *units = scopes_all_units(binary->scopes);
	for (guint i = 0; i < units->len; i++) {
		Dwarf_Die *unit = &g_array_index(units, Dwarf_Die, i);
		if (die_language(unit) != DW_LANG_ObjC &&
		    die_language(unit) != DW_LANG_ObjC_plus_plus)
			continue;
		DIE_FOR_EACH_CHILD(die, unit) {
			const char *name =
			        die_is_record(&die) ? die_string(&die, DW_AT_name) : NULL;
			struct type *class = name ? g_hash_table_lookup(classes, name) : NULL;
			if (class)
				read_widths(profile, class, &die);
		}
	}
}

void objc_types_complete(struct profile *profile, GHashTable *binaries)
{
	g_autoptr(GHashTable) classes = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < profile->types->len; i++) {
		struct type *type = profile->types->pdata[i];
		if (type->kind == TYPE_OBJC_CLASS &&
		    g_str_has_prefix(type->name, RAW_CLOSURE_PREFIX))
			name_closure(profile, type, binaries);
		else if (type->language == LANGUAGE_GNUSTEP2 && !type->library)
			g_hash_table_insert(classes, (char *)type->name, type);
	}
	GHashTableIter modules;
	g_hash_table_iter_init(&modules, binaries);
	for (void *value;
	     g_hash_table_size(classes) && g_hash_table_iter_next(&modules, NULL, &value);) {
		struct binary *binary = value;
		if (binary->dwarf && !binary->is_system_library)
			read_classes(profile, classes, binary);
	}
}
