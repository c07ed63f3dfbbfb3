#include "types/rust_layout.h"

char *rust_type_name(struct source_type *type)
{
	g_autoptr(GString) bounds = g_string_new(NULL);
	GString *name = g_string_new(NULL);
	for (int depth = 0; type && type->tag == DW_TAG_array_type && depth < DIE_MAX_DEPTH;
	     depth++) {
		Dwarf_Die range;
		g_autofree char *bound =
		        g_strdup_printf("; %" G_GUINT64_FORMAT "]",
		                        dwarf_child(&type->die, &range) ? 0 : die_bound(&range));
		g_string_prepend(bounds, bound);
		g_string_append_c(name, '[');
		type = source_type_of(type->reader, &type->die);
	}
	g_autofree char *element = type && type->name ? die_qualify(type->reader->binary->parents,
	                                                            &type->die, type->name)
	                                              : NULL;
	g_string_append_printf(name, "%s%s", element ?: "_", bounds->str);
	return g_string_free(name, FALSE);
}

static struct member *member_at(const struct type *type, guint index)
{
	return &g_array_index(type->members, struct member, index);
}

static const struct field *field_of(struct source_type *source, const struct member *member)
{
	return &g_array_index(source_type_fields(source), struct field, member->position - 1);
}

static void spell_member(struct profile *profile, const struct field *field, struct member *member)
{
	// The fields of a tuple are __0, __1 and so on.
	const char *own = field->name ?: "tag";
	if (g_str_has_prefix(own, "__") && g_ascii_isdigit(own[2]))
		own += 2;
	g_autofree char *name =
	        field->variant ? g_strconcat(field->variant, ".", own, NULL) : g_strdup(own);
	g_autofree char *type_name = rust_type_name(field->type);
	g_autofree char *declaration = g_strconcat(name, ": ", type_name, NULL);
	member->name = profile_intern(profile, name);
	member->declaration = profile_intern(profile, declaration);
}

static bool overlaps(const struct member *a, const struct member *b)
{
	return a->offset_bits < b->offset_bits + b->size_bits &&
	       b->offset_bits < a->offset_bits + a->size_bits;
}

// A tag that lies in a field is only spare values of that field.
static bool is_shared_tag(struct source_type *source, const struct type *type,
                          const struct member *member)
{
	for (guint i = 0; !field_of(source, member)->name && i < type->members->len; i++)
		if (member_at(type, i) != member && overlaps(member_at(type, i), member))
			return true;
	return false;
}

// Bytes that several variants use become one member, so that padding is what none of them uses.
static void join_variants(struct profile *profile, struct source_type *source, struct type *type)
{
	g_autoptr(GArray) joined = g_array_new(FALSE, FALSE, sizeof(struct member));
	struct member *last = NULL;
	for (guint i = 0; i < type->members->len; i++) {
		const struct member *member = member_at(type, i);
		if (!member->size_bits || is_shared_tag(source, type, member))
			continue;
		if (!last || !overlaps(last, member)) {
			g_array_append_vals(joined, member, 1);
			last = &g_array_index(joined, struct member, joined->len - 1);
			continue;
		}
		uint64_t end = MAX(last->offset_bits + last->size_bits,
		                   member->offset_bits + member->size_bits);
		g_autofree char *names =
		        last->name ? g_strconcat(last->name, " or other variants' fields", NULL)
		                   : g_strdup(last->declaration);
		*last = (struct member){.declaration = profile_intern(profile, names),
		                        .offset_bits = last->offset_bits,
		                        .size_bits = end - last->offset_bits,
		                        .alignment = last->alignment,
		                        .elements = 1};
	}
	g_array_set_size(type->members, 0);
	g_array_append_vals(type->members, joined->data, joined->len);
}

static bool is_enum(struct source_type *source)
{
	DIE_FOR_EACH_CHILD(child, &source->die)
		if (dwarf_tag(&child) == DW_TAG_variant_part)
			return true;
	return false;
}

// rustc leaves a last field in its place if that may become a slice or a trait object.
static bool may_be_unsized(struct source_type *source, const struct type *type)
{
	guint count = type->members->len;
	for (guint i = 1; i + 1 < count; i++)
		if (member_at(type, i)->alignment > member_at(type, i - 1)->alignment)
			return false;
	const char *name = source->name ?: "";
	if (!count || !strchr(name, '<'))
		return false;
	DIE_FOR_EACH_CHILD(child, &source->die) {
		const struct source_type *argument = source_type_of(source->reader, &child);
		const char *last = field_of(source, member_at(type, count - 1))->type->name;
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter && argument &&
		    strstr(last ?: "", argument->name ?: ""))
			return true;
	}
	return false;
}

// Debug info does not say repr(C). But rustc orders any other struct for the least size, so one
// that is in the order of its source and could be smaller has it.
static bool is_ordered_by_rustc(struct source_type *source, const struct type *type)
{
	for (guint i = 0; i < type->members->len; i++)
		if (member_at(type, i)->position != i + 1)
			return true;
	return may_be_unsized(source, type);
}

void rust_layout_finish(struct profile *profile, struct source_type *source, struct type *type)
{
	for (guint i = 0; i < type->members->len; i++)
		spell_member(profile, field_of(source, member_at(type, i)), member_at(type, i));
	// A closure or a future is {closure_env#0} or the like.
	type->library |= is_enum(source) || !source->name || *source->name == '{';
	type->is_irregular |= !type->library && is_ordered_by_rustc(source, type);
	if (is_enum(source))
		join_variants(profile, source, type);
	for (guint i = 0; i < type->members->len; i++)
		member_at(type, i)->position = i + 1;
}
