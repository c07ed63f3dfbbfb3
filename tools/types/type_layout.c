#include "types/type_layout.h"

#include "types/declaration.h"

enum {
	WORD_BYTES = 8,
	MAX_NATURAL_ALIGNMENT = 16,
	MAX_ALIGNMENT = 1 << 28,
};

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

static uint64_t round_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) / alignment * alignment;
}

// The largest power of two that divides value, up to limit.
static uint32_t alignment_of(uint64_t value, uint32_t limit)
{
	value |= limit;
	return value & -value;
}

// Damaged DWARF may ask for anything.
static uint32_t at_least(uint32_t alignment, uint64_t asked)
{
	return asked > alignment ? alignment_of(asked, MAX_ALIGNMENT) : alignment;
}

static uint32_t scalar_alignment(struct source_type *type)
{
	if (die_number(&type->die, DW_AT_encoding, 0) == DW_ATE_complex_float)
		return alignment_of(type->size / 2, MAX_NATURAL_ALIGNMENT);
	bool is_number = type->tag == DW_TAG_base_type || type->tag == DW_TAG_enumeration_type;
	return alignment_of(type->size, is_number ? MAX_NATURAL_ALIGNMENT : WORD_BYTES);
}

static bool is_empty(const struct type *type)
{
	for (guint i = 0; i < type->members->len; i++)
		if (g_array_index(type->members, struct member, i).size_bits)
			return false;
	return type->kind != TYPE_SCALAR;
}

static struct member convert_field(struct type_layouts *layouts, struct source_type *owner,
                                   struct field *field)
{
	struct source_type *element = source_type_element(field->type);
	const char *name = dwarf_diename(&field->die);
	g_autofree char *declaration = declare_member(owner->reader, &field->die);
	struct member member = {
	        .name = profile_intern(layouts->profile, name),
	        .declaration = profile_intern(layouts->profile, declaration),
	        .offset_bits = field->offset_bits,
	        .size_bits = field->bits ? field->bits : 8 * field->type->size,
	        .unit_bytes = field->bits ? field->type->size : 0,
	        .alignment = scalar_alignment(element),
	        .elements = element->size ? field->type->size / element->size : 1,
	};
	if (die_flag(&field->type->die, DW_AT_GNU_vector))
		member.alignment = alignment_of(field->type->size, 4 * MAX_NATURAL_ALIGNMENT);
	if (source_type_is_record(element) && element->size) {
		member.type = convert(layouts, element, field->is_base);
		member.alignment = member.type->alignment;
	}
	member.alignment = at_least(member.alignment, die_type_alignment(&field->die));
	if (field->is_base) {
		member.role = MEMBER_BASE;
		if (member.type)
			member.size_bits = is_empty(member.type) ? 0 : 8 * member.type->size;
	} else if (name && g_str_has_prefix(name, "_vptr")) {
		member.role = MEMBER_VTABLE;
		member.declaration = profile_intern(layouts->profile, "vtable pointer");
	}
	return member;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;
	return (a->offset_bits > b->offset_bits) - (a->offset_bits < b->offset_bits);
}

// A compiler leaves out the definition of a class that another library describes. Such a member
// is taken to reach the next one.
static void size_undefined_member(struct member *member, GArray *fields, uint64_t type_bits)
{
	uint64_t end = type_bits;
	for (guint i = 0; i < fields->len; i++) {
		const struct field *other = &g_array_index(fields, struct field, i);
		if (!other->is_virtual && other->offset_bits > member->offset_bits)
			end = MIN(end, other->offset_bits);
	}
	member->size_bits = end - MIN(end, member->offset_bits);
	member->alignment = alignment_of((member->offset_bits | end) / 8, WORD_BYTES);
}

static void add_members(struct type_layouts *layouts, struct source_type *source, struct type *type)
{
	GArray *fields = source_type_fields(source);
	bool has_tail = source_type_is_flexible(source);
	for (guint i = 0; i < fields->len; i++) {
		struct field *field = &g_array_index(fields, struct field, i);
		if (field->is_virtual)
			continue;
		struct member member = convert_field(layouts, source, field);
		if (dwarf_hasattr(&source_type_element(field->type)->die, DW_AT_declaration) &&
		    !field->type->size)
			size_undefined_member(&member, fields, 8 * source->size);
		if (has_tail && i + 1 == fields->len)
			member.role = MEMBER_FLEXIBLE;
		member.alignment =
		        at_least(member.alignment, die_number(&field->die, DW_AT_alignment, 0));
		g_array_append_val(type->members, member);
	}
	g_array_sort(type->members, compare_offsets);
}

static bool suits_packing(const struct type *type, uint32_t limit)
{
	for (guint i = 0; i < type->members->len; i++) {
		const struct member *member = &g_array_index(type->members, struct member, i);
		uint64_t alignment_bits = UINT64_C(8) * MAX(MIN(member->alignment, limit), 1);
		uint64_t unit_bits = UINT64_C(8) * member->unit_bytes;
		bool misplaced =
		        unit_bits ? limit >= type->alignment &&
		                            member->offset_bits % unit_bits + member->size_bits >
		                                    unit_bits
		                  : member->offset_bits % alignment_bits;
		if (misplaced || 8 * type->size % alignment_bits)
			return false;
	}
	return true;
}

// DWARF does not say that a type is packed, so this takes the loosest packing that explains it.
static void infer_alignment(struct type *type)
{
	type->alignment = 1;
	for (guint i = 0; i < type->members->len; i++)
		type->alignment = MAX(type->alignment,
		                      g_array_index(type->members, struct member, i).alignment);
	uint32_t limit = type->alignment;
	while (limit > 1 && !suits_packing(type, limit))
		limit /= 2;
	type->packed = limit < type->alignment;
	type->alignment = limit;
	for (guint i = 0; i < type->members->len; i++) {
		struct member *member = &g_array_index(type->members, struct member, i);
		member->alignment = MIN(member->alignment, limit);
	}
}

static void find_virtual_bases(struct source_type *source, GPtrArray *found)
{
	GArray *fields = source_type_fields(source);
	for (guint i = 0; i < fields->len; i++) {
		struct field *field = &g_array_index(fields, struct field, i);
		bool is_new = field->is_virtual;
		for (guint k = 0; is_new && k < found->len; k++)
			is_new = !source_type_equal(((struct field *)found->pdata[k])->type,
			                            field->type);
		if (is_new)
			g_ptr_array_add(found, field);
		if (field->is_base)
			find_virtual_bases(field->type, found);
	}
}

static uint64_t data_bytes(const struct type *type)
{
	uint64_t end = 0;
	for (guint i = 0; i < type->members->len; i++) {
		const struct member *member = &g_array_index(type->members, struct member, i);
		bool lends_tail = member->role == MEMBER_BASE && member->type;
		uint64_t bits = lends_tail ? 8 * data_bytes(member->type) : member->size_bits;
		end = MAX(end, member->offset_bits + bits);
	}
	return round_up(end, 8) / 8;
}

// DWARF finds virtual bases through the vtable. The ABI puts them after everything else, in this
// order; where that does not give the class's size, one opaque member stands for them all.
static void place_virtual_bases(struct type_layouts *layouts, struct source_type *source,
                                struct type *type, GPtrArray *bases)
{
	guint own_count = type->members->len;
	uint64_t own_bytes = data_bytes(type);
	for (guint i = 0; i < bases->len; i++) {
		struct member member = convert_field(layouts, source, bases->pdata[i]);
		member.offset_bits = 8 * round_up(data_bytes(type), member.alignment);
		type->alignment = MAX(type->alignment, member.alignment);
		g_array_append_val(type->members, member);
	}
	if (round_up(data_bytes(type), type->alignment) == type->size)
		return;
	g_array_set_size(type->members, own_count);
	struct member rest = {.declaration = profile_intern(layouts->profile, "virtual bases"),
	                      .role = MEMBER_BASE,
	                      .offset_bits = 8 * own_bytes,
	                      .size_bits = 8 * (type->size - own_bytes),
	                      .alignment = 1,
	                      .elements = 1};
	if (own_bytes < type->size)
		g_array_append_val(type->members, rest);
}

static void describe_record(struct type_layouts *layouts, struct source_type *source,
                            struct type *type, bool as_base)
{
	type->kind = source->tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
	add_members(layouts, source, type);
	g_autoptr(GPtrArray) virtual_bases = g_ptr_array_new();
	find_virtual_bases(source, virtual_bases);
	// A virtual base that is only a vtable pointer lends it to the class.
	if (virtual_bases->len &&
	    (!type->members->len || g_array_index(type->members, struct member, 0).offset_bits)) {
		struct member vtable = {.declaration =
		                                profile_intern(layouts->profile, "vtable pointer"),
		                        .role = MEMBER_VTABLE,
		                        .size_bits = 8 * WORD_BYTES,
		                        .alignment = WORD_BYTES,
		                        .elements = 1};
		g_array_prepend_val(type->members, vtable);
	}
	infer_alignment(type);
	type->alignment = at_least(type->alignment, die_number(&source->die, DW_AT_alignment, 0));
	if (virtual_bases->len && as_base)
		type->size = round_up(data_bytes(type), type->alignment);
	else if (virtual_bases->len)
		place_virtual_bases(layouts, source, type, virtual_bases);
	g_autofree char *file = die_file(&source->die, DW_AT_decl_file);
	type->file = profile_intern(layouts->profile, file);
	type->line = die_number(&source->die, DW_AT_decl_line, 0);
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
	g_autofree char *file = source->name || !source_type_is_record(source)
	                                ? NULL
	                                : die_file(&source->die, DW_AT_decl_file);
	if (!file)
		return declare_type_name(source);
	g_autofree char *base_name = g_path_get_basename(file);
	return g_strdup_printf("{unnamed at %s:%u}", base_name,
	                       (unsigned)die_number(&source->die, DW_AT_decl_line, 0));
}

static bool has_variants(struct source_type *source)
{
	DIE_FOR_EACH_CHILD(child, &source->die)
		if (dwarf_tag(&child) == DW_TAG_variant_part)
			return true;
	return false;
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
	                     .alignment = scalar_alignment(source_type_element(source)),
	                     .members = g_array_new(FALSE, FALSE, sizeof(struct member))};
	if (source_type_is_record(source)) {
		draft.library = source_type_is_library(source);
		if (!has_variants(source))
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
