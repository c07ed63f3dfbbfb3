#include "types/type_layout.h"

#include "common/allocator_model.h"
#include "layout/layout.h"
#include "types/alignment.h"
#include "types/declaration.h"
#include "types/member_facts.h"
#include "types/record_facts.h"
#include "types/rust_layout.h"
#include "types/unstated.h"

struct type_layouts {
	struct profile *profile;
	GHashTable *whole;    // struct source_type -> struct type
	GHashTable *as_base;  // the same, without virtual bases
	GHashTable *distinct; // description -> struct type
};

struct type_layouts *type_layouts_new(struct profile *profile)
{
	struct type_layouts *layouts = g_new(struct type_layouts, 1);
	*layouts = (struct type_layouts){
	        profile, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
	        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
	return layouts;
}

void type_layouts_free(struct type_layouts *layouts)
{
	g_hash_table_unref(layouts->whole);
	g_hash_table_unref(layouts->as_base);
	g_hash_table_unref(layouts->distinct);
	g_free(layouts);
}

static const struct type *convert(struct type_layouts *layouts, struct source_type *source,
                                  bool as_base);

static struct member convert_field(struct type_layouts *layouts, struct source_type *source,
                                   struct type *owner, struct field *field)
{
	struct source_type *element = source_type_element(field->type);
	bool has_layout = source_type_is_record(element) &&
	                  (element->size || (!field->name && !field->is_base));
	return member_facts(layouts->profile, source, owner, field,
	                    has_layout ? convert(layouts, element, field->is_base) : NULL);
}

// Any member of a union may be the tail of the struct around it.
static bool is_tail(struct source_type *source, guint index)
{
	GArray *fields = source_type_fields(source);
	struct source_type *type = g_array_index(fields, struct field, index).type;
	if (source->tag != DW_TAG_union_type)
		return index + 1 == fields->len && source_type_is_flexible(source);
	return type->tag == DW_TAG_array_type ? type->size <= source_type_element(type)->size
	                                      : source_type_is_flexible(type);
}

static void add_members(struct type_layouts *layouts, struct source_type *source, struct type *type)
{
	GArray *fields = source_type_fields(source);
	for (guint i = 0; i < fields->len; i++) {
		struct field *field = &g_array_index(fields, struct field, i);
		if (field->is_virtual)
			continue;
		struct member member = convert_field(layouts, source, type, field);
		if (is_tail(source, i))
			member.role = MEMBER_FLEXIBLE;
		g_array_append_val(type->members, member);
	}
	unstated_sizes(type, source_type_is_polymorphic(source));
}

// Returns whether a base that is not described may have more.
static bool find_virtual_bases(struct source_type *source, GPtrArray *found)
{
	GArray *fields = source_type_fields(source);
	bool may_have_more = source->is_declaration;
	for (guint i = 0; i < fields->len; i++) {
		struct field *field = &g_array_index(fields, struct field, i);
		bool is_new = field->is_virtual;
		for (guint k = 0; is_new && k < found->len; k++)
			is_new = !source_type_equal(((struct field *)found->pdata[k])->type,
			                            field->type);
		if (is_new)
			g_ptr_array_add(found, field);
		if (field->is_base)
			may_have_more |= find_virtual_bases(field->type, found);
	}
	return may_have_more;
}

static void add_virtual_bases(struct type_layouts *layouts, struct source_type *source,
                              struct type *type, GPtrArray *fields, bool may_have_more)
{
	g_autoptr(GArray) bases = g_array_new(FALSE, FALSE, sizeof(struct member));
	for (guint i = 0; i < fields->len; i++) {
		struct member base = convert_field(layouts, source, type, fields->pdata[i]);
		g_array_append_val(bases, base);
	}
	// A last member that is not described has been taken to cover them.
	const struct member *last =
	        type->members->len ? layout_member(type, type->members->len - 1) : NULL;
	type->is_irregular |= fields->len && last && last->is_undescribed;
	unstated_virtual_bases(layouts->profile, type, bases, may_have_more);
}

static void describe_record(struct type_layouts *layouts, struct source_type *source,
                            struct type *type, bool as_base)
{
	type->kind = source->tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
	record_facts_origin(layouts->profile, source, type);
	add_members(layouts, source, type);
	if (source_type_is_rust(source))
		rust_layout_finish(layouts->profile, source, type);
	g_autoptr(GPtrArray) virtual_bases = g_ptr_array_new();
	bool may_have_more = find_virtual_bases(source, virtual_bases);
	if (virtual_bases->len)
		unstated_vtable(layouts->profile, type);
	unstated_packing(type);
	type->alignment =
	        alignment_at_least(type->alignment, die_number(&source->die, DW_AT_alignment, 0));
	record_facts_class(source, type);
	if (virtual_bases->len && as_base)
		type->size = round_up(layout_reserved_bytes(type), type->alignment);
	else if (virtual_bases->len || (may_have_more && !as_base))
		add_virtual_bases(layouts, source, type, virtual_bases, may_have_more);
}

// Takes the draft's members.
static const struct type *keep_distinct(struct type_layouts *layouts, const struct type *draft)
{
	g_autoptr(GArray) members = draft->members;
	GString *key = g_string_new(NULL);
	g_string_printf(key, "%s %d %" G_GUINT64_FORMAT " %u", draft->name, draft->kind,
	                draft->size, draft->line);
	for (guint i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		g_string_append_printf(key, ";%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
		                       member->name ? member->name : "", member->offset_bits,
		                       member->size_bits);
	}
	struct type *type = g_hash_table_lookup(layouts->distinct, key->str);
	if (!type) {
		type = profile_add_type(layouts->profile, draft->name, draft->kind);
		struct type added = *type;
		*type = *draft;
		type->name = added.name;
		type->members = g_array_append_vals(added.members, members->data, members->len);
	}
	g_hash_table_insert(layouts->distinct, g_string_free(key, FALSE), type);
	return type;
}

// Lambdas and other unnamed records are told apart by where they stand.
static char *name_of(struct source_type *source)
{
	if (source_type_is_rust(source))
		return rust_type_name(source);
	g_autofree char *file = source->name || !source_type_is_record(source)
	                                ? NULL
	                                : die_file(&source->die, DW_AT_decl_file);
	if (!file)
		return declare_type_name(source);
	g_autofree char *base_name = g_path_get_basename(file);
	return g_strdup_printf("{unnamed at %s:%u}", base_name,
	                       (unsigned)die_number(&source->die, DW_AT_decl_line, 0));
}

static const struct type *convert(struct type_layouts *layouts, struct source_type *source,
                                  bool as_base)
{
	GHashTable *known = as_base ? layouts->as_base : layouts->whole;
	const struct type *type = g_hash_table_lookup(known, source);
	if (type)
		return type;
	g_autofree char *name = name_of(source);
	struct type draft = {.name = name,
	                     .size = source->size,
	                     .alignment = member_facts_alignment(source_type_element(source)),
	                     .members = g_array_new(FALSE, FALSE, sizeof(struct member))};
	if (source_type_is_record(source)) {
		draft.library = source_type_is_library(source);
		describe_record(layouts, source, &draft, as_base);
	}
	type = keep_distinct(layouts, &draft);
	g_hash_table_insert(known, source, (void *)type);
	return type;
}

const struct type *type_layout(struct type_layouts *layouts, struct source_type *source)
{
	return convert(layouts, source, false);
}

const struct type *type_layout_opaque(struct type_layouts *layouts, const char *name, uint64_t size)
{
	struct type draft = {.name = name,
	                     .size = size,
	                     .alignment = alignment_of(size, WORD_BYTES),
	                     .members = g_array_new(FALSE, FALSE, sizeof(struct member))};
	return keep_distinct(layouts, &draft);
}
