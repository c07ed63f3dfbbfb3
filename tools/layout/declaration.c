#include "layout/objc_class.h"
#include "layout/reorder.h"

#include <string.h>

// The name as it stands in the declaration: "node" for "app::node<int>".
static char *declared_name(const char *name)
{
	const char *start = name;
	const char *end = NULL;
	int nesting = 0;
	for (const char *at = name; *at; at++) {
		if (nesting == 0 && g_str_has_prefix(at, "::")) {
			start = at + 2;
			end = NULL;
		}
		if (*at == '<' && nesting++ == 0)
			end = at;
		nesting -= *at == '>';
	}
	return end && end > start ? g_strndup(start, end - start) : g_strdup(start);
}

static uint32_t members_alignment(const struct type *type)
{
	uint32_t alignment = 1;
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		alignment = MAX(alignment, MAX(member->alignment, member->unit_bytes));
	}
	return alignment;
}

static const char *name_of(const struct type *type)
{
	return type->name ? type->name : "";
}

static void append_struct_head(GString *text, const struct type *type)
{
	g_autofree char *name = declared_name(name_of(type));
	if (g_str_has_suffix(name_of(type), ">"))
		g_string_append(text, "// One instance of a template: put the template's members "
		                      "in this order.\n");
	g_string_append(text, "struct ");
	if (type->alignment > members_alignment(type))
		g_string_append_printf(text, "__attribute__((aligned(%u))) ", type->alignment);
	g_string_append(text, name);
	const char *separator = " : ";
	bool after_fields = false; // only a virtual base is
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		after_fields |= member->role == MEMBER_FIELD;
		if (layout_is_base(member)) {
			g_string_append_printf(text, "%s%s%s", separator,
			                       after_fields ? "virtual " : "",
			                       name_of(member->type));
			separator = ", ";
		}
	}
}

static void append_class_head(GString *text, const struct type *class)
{
	const struct type *superclass = objc_class_superclass(class);
	g_string_append_printf(text, "@interface %s", name_of(class));
	if (superclass)
		g_string_append_printf(text, " : %s", name_of(superclass));
}

char *reorder_declaration(const struct type *type)
{
	bool objc = type->kind == TYPE_OBJC_CLASS;
	GString *text = g_string_new(NULL);
	(objc ? append_class_head : append_struct_head)(text, type);
	g_string_append(text, " {\n");
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		if (member->role == MEMBER_VTABLE && !objc)
			g_string_append(text, "    /* virtual functions as before */\n");
		else if (member->role != MEMBER_BASE && member->declaration)
			g_string_append_printf(text, "    %s;\n", member->declaration);
	}
	g_string_append(text, objc ? "}\n" : "};\n");
	return g_string_free(text, FALSE);
}
