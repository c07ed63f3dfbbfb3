#include "types/declaration.h"

struct writer {
	struct type_reader *reader;
	bool keywords; // "struct rec" where C needs it
	int depth;
	uint64_t qualifiers; // a bit for each tag: compilers repeat those of an array on its
	                     // elements
};

static char *declare(struct writer writer, Dwarf_Die *type, const char *declarator);

static char *declare_type_of(struct writer writer, Dwarf_Die *owner, const char *declarator)
{
	Dwarf_Die type;
	writer.depth++;
	return declare(writer, die_follow(owner, DW_AT_type, &type), declarator);
}

static char *join(const char *left, const char *right)
{
	return g_strconcat(left, *right && *right != '[' ? " " : "", right, NULL);
}

static char *write_member(struct writer writer, Dwarf_Die *member)
{
	const char *name = dwarf_diename(member);
	g_autofree char *plain = declare_type_of(writer, member, name ? name : "");
	GString *text = g_string_new(plain);
	uint64_t bits = die_number(member, DW_AT_bit_size, 0);
	if (bits)
		g_string_append_printf(text, ":%" G_GUINT64_FORMAT, bits);
	uint64_t alignment = die_number(member, DW_AT_alignment, 0);
	if (alignment > die_type_alignment(member))
		g_string_append_printf(text, " __attribute__((aligned(%" G_GUINT64_FORMAT ")))",
		                       alignment);
	return g_string_free(text, FALSE);
}

static const char *keyword_of(Dwarf_Die *type)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_structure_type:
		return "struct";
	case DW_TAG_class_type:
		return "class";
	case DW_TAG_union_type:
		return "union";
	case DW_TAG_enumeration_type:
		return "enum";
	default:
		return NULL;
	}
}

static char *write_body(struct writer writer, Dwarf_Die *type)
{
	GString *text = g_string_new(keyword_of(type));
	// A layout lists a struct's members itself, in whatever order they have there.
	if (dwarf_tag(type) != DW_TAG_union_type)
		return g_string_free(g_string_append(text, " {...}"), FALSE);
	g_string_append(text, " {");
	DIE_FOR_EACH_CHILD(child, type) {
		if (dwarf_tag(&child) == DW_TAG_member) {
			g_autofree char *member = write_member(writer, &child);
			g_string_append_printf(text, " %s;", member);
		}
	}
	return g_string_free(g_string_append(text, " }"), FALSE);
}

static char *write_specifier(struct writer writer, Dwarf_Die *type)
{
	const char *name = dwarf_diename(type);
	const char *keyword = keyword_of(type);
	if (!name && keyword)
		return writer.keywords ? write_body(writer, type) : g_strdup("{unnamed}");
	if (!name)
		return g_strdup("void");
	// gcc and clang both write "complex" for what the source calls _Complex.
	if (die_number(type, DW_AT_encoding, 0) == DW_ATE_complex_float) {
		uint64_t bytes = die_number(type, DW_AT_byte_size, 0);
		return join("_Complex", bytes == 8    ? "float"
		                        : bytes == 16 ? "double"
		                                      : "long double");
	}
	g_autofree char *qualified = die_qualify(writer.reader->binary->parents, type, name);
	// What dwz has moved has no language, and the keyword does no harm in C++.
	if (keyword && writer.keywords && (die_is_in_c(type) || die_language(type) < 0))
		return join(keyword, qualified);
	return g_steal_pointer(&qualified);
}

// Brackets and parameter lists bind tighter than a star.
static GString *begin_suffix(const char *declarator)
{
	GString *text = g_string_new(declarator);
	if (*declarator == '*' || *declarator == '&' || strstr(declarator, "::*"))
		g_string_append_c(g_string_prepend_c(text, '('), ')');
	return text;
}

static char *write_array(Dwarf_Die *type, const char *declarator)
{
	GString *text = begin_suffix(declarator);
	DIE_FOR_EACH_CHILD(range, type) {
		if (dwarf_hasattr(&range, DW_AT_count) || dwarf_hasattr(&range, DW_AT_upper_bound))
			g_string_append_printf(text, "[%" G_GUINT64_FORMAT "]", die_bound(&range));
		else
			g_string_append(text, "[]");
	}
	return g_string_free(text, FALSE);
}

static char *write_parameters(struct writer writer, Dwarf_Die *type, const char *declarator)
{
	g_autoptr(GString) list = g_string_new(NULL);
	DIE_FOR_EACH_CHILD(child, type) {
		if (die_flag(&child, DW_AT_artificial))
			continue;
		g_autofree char *parameter = dwarf_tag(&child) == DW_TAG_formal_parameter
		                                     ? declare_type_of(writer, &child, "")
		                                     : g_strdup("...");
		g_string_append_printf(list, "%s%s", list->len ? ", " : "", parameter);
	}
	if (die_is_in_c(type) && (!list->len || !die_flag(type, DW_AT_prototyped)))
		g_string_assign(list, die_flag(type, DW_AT_prototyped) ? "void" : "");
	GString *text = begin_suffix(declarator);
	g_string_append_printf(text, "(%s)", list->str);
	return g_string_free(text, FALSE);
}

// What a derived type adds around the declarator; NULL for any other type.
static char *wrap_declarator(struct writer writer, Dwarf_Die *type, const char *declarator)
{
	Dwarf_Die class;
	switch (dwarf_tag(type)) {
	case DW_TAG_pointer_type:
		return g_strconcat("*", declarator, NULL);
	case DW_TAG_reference_type:
		return g_strconcat("&", declarator, NULL);
	case DW_TAG_rvalue_reference_type:
		return g_strconcat("&&", declarator, NULL);
	case DW_TAG_array_type:
		return write_array(type, declarator);
	case DW_TAG_subroutine_type:
		return write_parameters(writer, type, declarator);
	case DW_TAG_ptr_to_member_type: {
		writer.depth++;
		g_autofree char *name =
		        declare(writer, die_follow(type, DW_AT_containing_type, &class), "");
		return g_strconcat(name, "::*", declarator, NULL);
	}
	default:
		return NULL;
	}
}

static char *declare_qualified(struct writer writer, Dwarf_Die *type, const char *declarator)
{
	const char *qualifier = die_qualifier(type);
	uint64_t bit = UINT64_C(1) << dwarf_tag(type) % 64;
	if (writer.qualifiers & bit)
		return declare_type_of(writer, type, declarator);
	writer.qualifiers |= bit;
	Dwarf_Die target = *type;
	for (int depth = 0; depth < DIE_MAX_DEPTH && die_qualifier(&target); depth++)
		if (!die_follow(&target, DW_AT_type, &target))
			break;
	if (dwarf_tag(&target) == DW_TAG_pointer_type) {
		g_autofree char *inner = join(qualifier, declarator);
		return declare_type_of(writer, type, inner);
	}
	g_autofree char *rest = declare_type_of(writer, type, declarator);
	return join(qualifier, rest);
}

static char *declare(struct writer writer, Dwarf_Die *type, const char *declarator)
{
	if (!type || writer.depth > DIE_MAX_DEPTH / 2)
		return join("void", declarator);
	die_follow(type, DW_AT_signature, type);
	if (die_qualifier(type))
		return declare_qualified(writer, type, declarator);
	if (dwarf_tag(type) != DW_TAG_array_type)
		writer.qualifiers = 0;
	g_autofree char *wrapped = wrap_declarator(writer, type, declarator);
	if (wrapped)
		return declare_type_of(writer, type, wrapped);
	g_autofree char *specifier = write_specifier(writer, type);
	return join(specifier, declarator);
}

char *declare_member(struct type_reader *reader, Dwarf_Die *member)
{
	return write_member((struct writer){.reader = reader, .keywords = true}, member);
}

char *declare_type_name(struct source_type *type)
{
	return declare((struct writer){.reader = type->reader}, &type->name_die, "");
}
