#include "types/member_facts.h"

#include "types/alignment.h"
#include "types/declaration.h"

#define MAX_VECTOR_ALIGNMENT 64

uint32_t member_facts_alignment(struct source_type *type)
{
	uint64_t encoding = die_number(&type->die, DW_AT_encoding, 0);
	// The first of the vendors' encodings is that of a complex integer.
	if (encoding == DW_ATE_complex_float || encoding == DW_ATE_lo_user)
		return alignment_of(type->size / 2, MAX_NATURAL_ALIGNMENT);
	bool is_number = type->tag == DW_TAG_base_type || type->tag == DW_TAG_enumeration_type;
	return alignment_of(type->size, is_number ? MAX_NATURAL_ALIGNMENT : WORD_BYTES);
}

// What lies between a member and its element type.
struct wrappings {
	bool is_atomic;
	uint64_t vector_bytes;
	uint64_t typedef_alignment;
};

static struct wrappings wrappings_of(struct field *field)
{
	struct wrappings found = {0};
	Dwarf_Die die = field->die;
	for (int depth = 0; depth < DIE_MAX_DEPTH && die_follow(&die, DW_AT_type, &die); depth++) {
		int tag = dwarf_tag(&die);
		if (tag != DW_TAG_typedef && tag != DW_TAG_array_type && !die_qualifier(&die))
			break;
		found.is_atomic |= tag == DW_TAG_atomic_type;
		if (tag == DW_TAG_typedef && !found.typedef_alignment)
			found.typedef_alignment = die_number(&die, DW_AT_alignment, 0);
		if (die_flag(&die, DW_AT_GNU_vector))
			found.vector_bytes = source_type_from(field->type->reader, &die)->size;
	}
	return found;
}

static void align(struct member *member, struct source_type *source, struct type *owner,
                  struct field *field)
{
	struct source_type *element = source_type_element(field->type);
	struct wrappings wrappings = wrappings_of(field);
	uint32_t alignment =
	        member->type ? member->type->alignment : member_facts_alignment(element);
	if (wrappings.vector_bytes)
		alignment = alignment_of(wrappings.vector_bytes, MAX_VECTOR_ALIGNMENT);
	if (wrappings.is_atomic && element->size <= MAX_NATURAL_ALIGNMENT) {
		alignment = MAX(alignment, alignment_of(element->size, MAX_NATURAL_ALIGNMENT));
		// clang pads these to a power of two, and gcc does not.
		owner->is_irregular |= (element->size & (element->size - 1)) != 0;
	}
	// A struct may be packed with nothing to show for it but where it is put.
	if (member->type || wrappings.vector_bytes || wrappings.is_atomic)
		alignment = alignment_of(
		        (field->is_virtual ? 0 : field->offset_bits / 8) | source->size, alignment);
	if (wrappings.typedef_alignment && !member->type && !field->bits)
		alignment = alignment_of(wrappings.typedef_alignment, MAX_ALIGNMENT);

	uint64_t of_type = die_type_alignment(&field->die);
	uint64_t stated = die_number(&field->die, DW_AT_alignment, 0);
	member->alignment = alignment_at_least(alignment, MAX(of_type, stated));
	member->has_alignas = stated && stated != of_type && owner->language != LANGUAGE_OTHER;
	owner->is_irregular |= field->bits && (stated || of_type);
}

static enum value_kind value_of(struct source_type *type)
{
	if (source_type_is_pointer(type))
		return VALUE_POINTER;
	if (type->tag == DW_TAG_enumeration_type)
		return VALUE_ENUM;
	switch (die_number(&type->die, DW_AT_encoding, 0)) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return VALUE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return VALUE_UNSIGNED;
	case DW_ATE_boolean:
		return VALUE_BOOL;
	case DW_ATE_float:
		return VALUE_FLOAT;
	default:
		return VALUE_OTHER;
	}
}

static void locate(struct profile *profile, struct member *member, struct source_type *source,
                   const struct type *owner, struct field *field)
{
	// gcc gives an anonymous member no line, but its type has one.
	Dwarf_Die *die = field->name ? &field->die : &field->type->die;
	member->line = die_number(die, DW_AT_decl_line, 0);
	bool same_file =
	        die_number(die, DW_AT_decl_file, 0) == die_number(&source->die, DW_AT_decl_file, 0);
	g_autofree char *file = same_file ? NULL : die_file(die, DW_AT_decl_file);
	member->file = same_file ? owner->file : profile_intern(profile, file);
}

static uint8_t access_of(struct source_type *source, struct field *field)
{
	Dwarf_Half version = 0;
	dwarf_cu_info(field->die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	bool hidden = source->tag == DW_TAG_class_type && version > 2;
	return die_number(&field->die, DW_AT_accessibility,
	                  hidden ? DW_ACCESS_private : DW_ACCESS_public) -
	       DW_ACCESS_public;
}

struct member member_facts(struct profile *profile, struct source_type *source, struct type *owner,
                           struct field *field, const struct type *record)
{
	struct source_type *element = source_type_element(field->type);
	struct source_type *target = source_type_pointee(element);
	g_autofree char *declaration = declare_member(source->reader, &field->die);
	g_autofree char *target_name = target ? declare_type_name(target) : NULL;
	struct member member = {
	        .name = profile_intern(profile, field->name),
	        .declaration = profile_intern(profile, declaration),
	        .role = field->is_base ? MEMBER_BASE : MEMBER_FIELD,
	        .offset_bits = field->offset_bits,
	        .size_bits = field->bits ? field->bits : 8 * field->type->size,
	        .unit_bytes = field->bits ? field->type->size : 0,
	        .type = record,
	        .elements = element->size ? field->type->size / element->size : 1,
	        .value = value_of(element),
	        .target = profile_intern(profile, target_name),
	        .is_undescribed = element->is_declaration && !element->size,
	};
	align(&member, source, owner, field);
	if (field->name && g_str_has_prefix(field->name, "_vptr")) {
		member.role = MEMBER_VTABLE;
		member.declaration = profile_intern(profile, "vtable pointer");
		member.target = NULL;
	} else if (!field->is_base) {
		member.access =
		        owner->language == LANGUAGE_OTHER && source->tag != DW_TAG_class_type
		                ? 0
		                : access_of(source, field);
		if (!owner->library)
			locate(profile, &member, source, owner, field);
	}
	return member;
}
