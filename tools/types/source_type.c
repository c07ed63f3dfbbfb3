#include "types/source_type.h"

#include "types/type_origin.h"

// Anything larger is taken for damage.
#define MAX_TYPE_BYTES INT32_MAX

static void free_type(void *data)
{
	struct source_type *type = data;
	g_clear_pointer(&type->fields, g_array_unref);
	g_free(type);
}

struct type_reader *type_reader_new(struct binary *binary)
{
	struct type_reader *reader = g_new0(struct type_reader, 1);
	reader->binary = binary;
	reader->origins = type_origins_new(binary);
	reader->types = g_hash_table_new_full(NULL, NULL, NULL, free_type);
	reader->of_owners = g_hash_table_new(NULL, NULL);
	reader->extensions =
	        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return reader;
}

void type_reader_free(struct type_reader *reader)
{
	g_clear_pointer(&reader->beginnings, g_hash_table_unref);
	g_clear_pointer(&reader->records, g_ptr_array_unref);
	g_clear_pointer(&reader->index, type_index_free);
	type_origins_free(reader->origins);
	g_hash_table_unref(reader->extensions);
	g_hash_table_unref(reader->of_owners);
	g_hash_table_unref(reader->types);
	g_free(reader);
}

const struct type_index *type_reader_index(struct type_reader *reader)
{
	if (!reader->index)
		reader->index = type_index_new(reader->binary);
	return reader->index;
}

bool source_type_is_pointer(const struct source_type *type)
{
	return type->tag == DW_TAG_pointer_type || type->tag == DW_TAG_reference_type ||
	       type->tag == DW_TAG_rvalue_reference_type;
}

static uint64_t measure(struct source_type *type)
{
	if (type->tag == DW_TAG_array_type) {
		uint64_t count = 1;
		DIE_FOR_EACH_CHILD(range, &type->die)
			count *= die_bound(&range);
		const struct source_type *element =
		        source_type_complete(source_type_of(type->reader, &type->die));
		return element ? count * element->size : 0;
	}
	if (type->tag == DW_TAG_ptr_to_member_type) {
		const struct source_type *member = source_type_of(type->reader, &type->die);
		return member && member->tag == DW_TAG_subroutine_type ? 16 : 8;
	}
	bool is_word = source_type_is_pointer(type) || type->tag == DW_TAG_unspecified_type;
	return die_number(&type->die, DW_AT_byte_size, is_word ? 8 : 0);
}

static struct source_type *add_type(struct type_reader *reader, Dwarf_Die *die)
{
	struct source_type *type = g_new(struct source_type, 1);
	*type = (struct source_type){.reader = reader,
	                             .die = *die,
	                             .name_die = *die,
	                             .name = dwarf_diename(die),
	                             .tag = dwarf_tag(die)};
	if (source_type_is_record(type)) {
		type->line = die_number(die, DW_AT_decl_line, 0);
		type->is_declaration = dwarf_hasattr(die, DW_AT_declaration);
	}
	g_hash_table_insert(reader->types, die->addr, type);
	uint64_t size = measure(type);
	type->size = size <= MAX_TYPE_BYTES ? size : 0;
	return type;
}

// Libraries keep a value that may not exist yet in raw storage, whose layout would hide its own.
static struct source_type *find_stored_type(struct source_type *storage)
{
	static const char *const wrappers[] = {"__aligned_membuf<*", "__aligned_buffer<*",
	                                       "MaybeUninit<*", NULL};
	static const char *const nested[] = {"_Storage", "Entry", NULL};
	static const char *const owners[] = {"__shared_ptr_emplace<*", "Span<QHashPrivate::*",
	                                     NULL};
	Dwarf_Die owner;
	struct source_type *value = NULL;
	if (symbol_matches(storage->name, wrappers))
		value = source_type_argument(storage);
	else if (symbol_matches(storage->name, nested) &&
	         die_parent(storage->reader->binary->parents, &storage->die, &owner) &&
	         symbol_matches(dwarf_diename(&owner) ?: "", owners))
		value = source_type_argument(source_type_from(storage->reader, &owner));
	return value && value->size == storage->size ? value : NULL;
}

struct source_type *source_type_from(struct type_reader *reader, Dwarf_Die *die)
{
	Dwarf_Die peeled = *die;
	Dwarf_Die alias = {0};
	for (int depth = 0;; depth++) {
		die_follow(&peeled, DW_AT_signature, &peeled);
		int tag = dwarf_tag(&peeled);
		if (tag == DW_TAG_typedef)
			alias = peeled;
		else if (!die_qualifier(&peeled))
			break;
		if (depth == DIE_MAX_DEPTH || !die_follow(&peeled, DW_AT_type, &peeled))
			return NULL;
	}
	struct source_type *type = g_hash_table_lookup(reader->types, peeled.addr);
	if (!type) {
		type = add_type(reader, &peeled);
		if (type->name && source_type_is_record(type))
			type->stored = find_stored_type(type);
	}
	if (type->stored)
		return type->stored;
	if (!type->name && alias.addr &&
	    (source_type_is_record(type) || type->tag == DW_TAG_enumeration_type)) {
		type->name_die = alias;
		type->name = dwarf_diename(&alias);
		type->owner_is_known = false;
	}
	return type;
}

struct source_type *source_type_of(struct type_reader *reader, Dwarf_Die *owner)
{
	struct source_type *type = NULL;
	if (g_hash_table_lookup_extended(reader->of_owners, owner->addr, NULL, (void **)&type))
		return type;
	Dwarf_Die die;
	if (die_follow(owner, DW_AT_type, &die))
		type = source_type_from(reader, &die);
	g_hash_table_insert(reader->of_owners, owner->addr, type);
	return type;
}

struct source_type *source_type_complete(struct source_type *type)
{
	if (!type || !type->name || !type->is_declaration)
		return type;
	if (type->definition)
		return type->definition;
	type->definition = type;
	GHashTable *parents = type->reader->binary->parents;
	g_autofree char *scope = die_qualify(parents, &type->die, "");
	GPtrArray *namesakes = type_index_namesakes(type_reader_index(type->reader), type->name);
	for (guint i = 0; namesakes && i < namesakes->len; i++) {
		struct indexed_record *other = namesakes->pdata[i];
		if (strcmp(other->name, type->name) != 0)
			continue;
		g_autofree char *other_scope = die_qualify(parents, &other->die, "");
		if (strcmp(scope, other_scope) != 0)
			continue;
		if (type->definition != type)
			return type->definition = type;
		type->definition = source_type_from(type->reader, &other->die) ?: type;
	}
	return type->definition;
}

static struct source_type *inner_type(struct source_type *type)
{
	if (!type->inner_is_read)
		type->inner = source_type_of(type->reader, &type->die);
	type->inner_is_read = true;
	return type->inner;
}

struct source_type *source_type_pointee(struct source_type *type)
{
	return type && source_type_is_pointer(type) ? inner_type(type) : NULL;
}

struct source_type *source_type_element(struct source_type *type)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH && type->tag == DW_TAG_array_type; depth++) {
		struct source_type *element = inner_type(type);
		if (!element)
			break;
		type = source_type_complete(element);
	}
	return type;
}

static uint64_t field_offset_bits(struct field *field)
{
	Dwarf_Attribute found;
	Dwarf_Op *steps = NULL;
	size_t count = 0;
	uint64_t bits = die_number(&field->die, DW_AT_data_bit_offset, 0);
	// libdw presents a constant offset as this one step too.
	if (!dwarf_getlocation(dwarf_attr(&field->die, DW_AT_data_member_location, &found), &steps,
	                       &count) &&
	    count == 1 && steps[0].atom == DW_OP_plus_uconst)
		bits += 8 * steps[0].number;
	// The older form counts from the high end of the storage unit.
	if (dwarf_hasattr(&field->die, DW_AT_bit_offset))
		bits += 8 * die_number(&field->die, DW_AT_byte_size, field->type->size) -
		        die_number(&field->die, DW_AT_bit_offset, 0) - field->bits;
	return bits;
}

struct source_type *source_type_argument(struct source_type *type)
{
	Dwarf_Die argument;
	type = source_type_complete(type);
	return type && die_template_argument(&type->die, &argument)
	               ? source_type_complete(source_type_of(type->reader, &argument))
	               : NULL;
}

static void add_field(struct source_type *type, Dwarf_Die *die, const char *variant)
{
	struct field field = {
	        .die = *die, .variant = variant, .is_base = dwarf_tag(die) == DW_TAG_inheritance};
	if ((!field.is_base && dwarf_tag(die) != DW_TAG_member) ||
	    dwarf_hasattr(die, DW_AT_declaration))
		return;
	field.type = source_type_complete(source_type_of(type->reader, die));
	if (!field.type)
		return;
	field.name = dwarf_diename(die);
	// Reading the nested fields now leaves no cycle for later searches to meet.
	struct source_type *element = source_type_element(field.type);
	if (element->visiting)
		return;
	source_type_fields(element);
	field.is_virtual = field.is_base && die_number(die, DW_AT_virtuality, 0);
	field.bits = die_number(die, DW_AT_bit_size, 0);
	field.offset_bits = field_offset_bits(&field);
	uint64_t bits = field.bits ? field.bits : 8 * field.type->size;
	// A base may lend its tail, and a virtual one lies elsewhere.
	if (field.offset_bits <= 8 * type->size &&
	    (field.is_base || field.offset_bits + bits <= 8 * type->size))
		g_array_append_val(type->fields, field);
}

// Each variant of a Rust enum is a struct as large as the whole. The tag comes last, as it may be
// spare values of one of their fields.
static void add_variants(struct source_type *type, Dwarf_Die *variants)
{
	DIE_FOR_EACH_CHILD(variant, variants) {
		Dwarf_Die member;
		Dwarf_Die record;
		if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &member) ||
		    !die_follow(&member, DW_AT_type, &record))
			continue;
		DIE_FOR_EACH_CHILD(die, &record)
			add_field(type, &die, dwarf_diename(&record));
	}
	DIE_FOR_EACH_CHILD(tag, variants)
		add_field(type, &tag, NULL);
}

GArray *source_type_fields(struct source_type *type)
{
	if (type->fields)
		return type->fields;
	type->fields = g_array_new(FALSE, FALSE, sizeof(struct field));
	if (!source_type_is_record(type))
		return type->fields;
	type->visiting = true;
	DIE_FOR_EACH_CHILD(die, &type->die) {
		if (dwarf_tag(&die) == DW_TAG_variant_part)
			add_variants(type, &die);
		else
			add_field(type, &die, NULL);
	}
	type->visiting = false;
	return type->fields;
}

struct source_type *source_type_tail(struct source_type *type, uint64_t *offset)
{
	GArray *fields = source_type_fields(type);
	if (!fields->len || type->tag == DW_TAG_union_type || source_type_is_rust(type))
		return NULL;
	const struct field *last = &g_array_index(fields, struct field, fields->len - 1);
	struct source_type *element = source_type_element(last->type);
	uint64_t inner_offset = 0;
	struct source_type *tail = NULL;
	if (element == last->type)
		tail = last->is_base ? NULL : source_type_tail(element, &inner_offset);
	else if (!last->type->size || (last->type->size == element->size && last->offset_bits))
		tail = element;
	*offset = last->offset_bits / 8 + inner_offset;
	return tail;
}

bool source_type_is_record(const struct source_type *type)
{
	return die_tag_is_record(type->tag);
}

bool source_type_is_rust(struct source_type *type)
{
	return die_language(&type->die) == DW_LANG_Rust;
}

bool source_type_is_flexible(struct source_type *type)
{
	return source_type_tail(type, &(uint64_t){0});
}

bool source_type_is_byte(const struct source_type *type)
{
	return type->size == 1 && !source_type_is_record(type) && g_strcmp0(type->name, "bool") &&
	       g_strcmp0(type->name, "_Bool");
}

bool source_type_is_polymorphic(struct source_type *type)
{
	return dwarf_hasattr(&type->die, DW_AT_containing_type);
}

bool source_type_is_library(struct source_type *type)
{
	if (!type->owner_is_known)
		type->is_library =
		        type_origin_is_library(type->reader->origins, &type->die, &type->name_die);
	type->owner_is_known = true;
	return type->is_library;
}

bool source_type_equal(struct source_type *a, struct source_type *b)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH && a != b; depth++) {
		if (!a || !b || g_strcmp0(a->name, b->name))
			return false;
		if (source_type_is_record(a) && source_type_is_record(b))
			return !a->size || !b->size || (a->size == b->size && a->line == b->line);
		if (a->tag != b->tag || a->size != b->size)
			return false;
		a = inner_type(a);
		b = inner_type(b);
	}
	return a == b;
}

bool field_covers(const struct field *field, uint64_t offset, bool is_last)
{
	uint64_t start = field->offset_bits / 8;
	bool open_ended =
	        is_last && (field->type->tag == DW_TAG_array_type
	                            ? field->type->size <= source_type_element(field->type)->size
	                            : source_type_is_flexible(field->type));
	return !field->is_virtual && !field->bits && offset >= start &&
	       (open_ended || offset - start < field->type->size);
}

bool source_type_holds(struct source_type *outer, uint64_t offset, struct source_type *inner)
{
	if (!offset && source_type_equal(outer, inner))
		return true;
	struct source_type *element = source_type_element(outer);
	if (element != outer)
		return element->size && source_type_holds(element, offset % element->size, inner);
	GArray *fields = source_type_fields(outer);
	for (guint i = 0; i < fields->len; i++) {
		const struct field *field = &g_array_index(fields, struct field, i);
		if (field->is_virtual
		            ? source_type_holds(field->type, 0, inner)
		            : field_covers(field, offset, i + 1 == fields->len) &&
		                      source_type_holds(field->type,
		                                        offset - field->offset_bits / 8, inner))
			return true;
	}
	return false;
}

bool source_type_derives(struct source_type *derived, struct source_type *base)
{
	GArray *fields = source_type_fields(derived);
	for (guint i = 0; i < fields->len; i++) {
		const struct field *field = &g_array_index(fields, struct field, i);
		if (field->is_base && (source_type_equal(field->type, base) ||
		                       source_type_derives(field->type, base)))
			return true;
	}
	return false;
}

bool source_type_is_constructed_by(const struct source_type *type, Dwarf_Die *routine)
{
	const char *name = dwarf_diename(routine);
	if (!type || !type->name || !name)
		return false;
	size_t length = strcspn(name, "<");
	return length == strcspn(type->name, "<") && !strncmp(name, type->name, length);
}
