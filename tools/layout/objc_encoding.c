#include "layout/objc_encoding.h"

#include "common/allocator_model.h"
#include "layout/packing.h"

#include <string.h>

#define MAX_NESTING 32
// Keeps every product of a count and a size far from overflow.
#define MAX_NUMBER (UINT64_C(1) << 28)
#define MAX_SIZE_BITS (UINT64_C(1) << 34)
#define POINTER_BYTES 8

struct parser {
	struct profile *profile;
	const char *at;
	int nesting;
	int pointers;      // open around this point: what is pointed to needs no size
	bool named_fields; // of the innermost struct
};

static const struct scalar {
	char code;
	uint8_t bytes;
	enum value_kind value;
	const char *name;
} scalars[] = {
        {'c', 1, VALUE_SIGNED, "char"},
        {'C', 1, VALUE_UNSIGNED, "unsigned char"},
        {'B', 1, VALUE_BOOL, "_Bool"},
        {'s', 2, VALUE_SIGNED, "short"},
        {'S', 2, VALUE_UNSIGNED, "unsigned short"},
        {'i', 4, VALUE_SIGNED, "int"},
        {'I', 4, VALUE_UNSIGNED, "unsigned int"},
        {'l', 8, VALUE_SIGNED, "long"},
        {'L', 8, VALUE_UNSIGNED, "unsigned long"},
        {'q', 8, VALUE_SIGNED, "long"},
        {'Q', 8, VALUE_UNSIGNED, "unsigned long"},
        {'t', 16, VALUE_SIGNED, "__int128"},
        {'T', 16, VALUE_UNSIGNED, "unsigned __int128"},
        {'f', 4, VALUE_FLOAT, "float"},
        {'d', 8, VALUE_FLOAT, "double"},
        {'D', 16, VALUE_FLOAT, "long double"},
        {'*', 8, VALUE_POINTER, "char *"},
        {'%', 8, VALUE_POINTER, "const char *"},
        {'#', 8, VALUE_POINTER, "Class"},
        {':', 8, VALUE_POINTER, "SEL"},
        {'v', 0, VALUE_OTHER, "void"},
};

static bool parse_type(struct parser *parser, const char *declarator, struct member *member);

static bool accept(struct parser *parser, char code)
{
	bool found = *parser->at == code;
	parser->at += found;
	return found;
}

static bool parse_number(struct parser *parser, uint64_t *number)
{
	char *end = NULL;
	if (!g_ascii_isdigit(*parser->at))
		return false;
	*number = g_ascii_strtoull(parser->at, &end, 10);
	parser->at = end;
	return *number <= MAX_NUMBER;
}

// NULL, and nothing read, unless a whole quoted name follows.
static char *parse_quoted(struct parser *parser)
{
	const char *start = parser->at;
	const char *end = *start == '"' ? strchr(start + 1, '"') : NULL;
	if (!end)
		return NULL;
	parser->at = end + 1;
	return g_strndup(start + 1, end - start - 1);
}

static void declare(struct parser *parser, const char *type, const char *declarator,
                    struct member *member)
{
	bool joined = !*declarator || g_str_has_suffix(type, "*");
	g_autofree char *text = g_strconcat(type, joined ? "" : " ", declarator, NULL);
	member->declaration = profile_intern(parser->profile, text);
}

static void set_scalar(struct member *member, uint32_t bytes, enum value_kind value)
{
	*member = (struct member){
	        .declaration = member->declaration,
	        .size_bits = (uint64_t)bytes * 8,
	        .alignment = MAX(bytes, 1),
	        .elements = 1,
	        .value = value,
	};
}

static bool parse_scalar(struct parser *parser, const char *declarator, struct member *member)
{
	for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
		if (accept(parser, scalars[i].code)) {
			set_scalar(member, scalars[i].bytes, scalars[i].value);
			if (g_str_has_suffix(scalars[i].name, "char *"))
				member->target = profile_intern(parser->profile, "char");
			declare(parser, scalars[i].name, declarator, member);
			return scalars[i].bytes > 0 || parser->pointers > 0;
		}
	}
	return false;
}

// <result, the block itself, parameters>; older compilers leave it out.
static bool parse_block(struct parser *parser, const char *declarator, struct member *member)
{
	g_autoptr(GString) function = g_string_new(NULL);
	g_string_printf(function, "(^%s)(", declarator);
	struct member result = {.declaration = "void"}, parameter = {0};
	bool parsed = true, named_fields = parser->named_fields;
	if (accept(parser, '<')) {
		parser->named_fields = false;
		parser->pointers++;
		parsed = parse_type(parser, "", &result) && parse_type(parser, "", &parameter);
		while (parsed && !accept(parser, '>') &&
		       (parsed = parse_type(parser, "", &parameter)))
			g_string_append_printf(function, "%s%s", parameter.declaration,
			                       *parser->at == '>' ? "" : ", ");
		parser->pointers--;
		parser->named_fields = named_fields;
	}
	set_scalar(member, POINTER_BYTES, VALUE_POINTER);
	if (parsed)
		declare(parser, result.declaration, g_string_append_c(function, ')')->str, member);
	return parsed;
}

// In {s="a"@"b"i}, "b" names the next field; in {s="a"@"B""c"i}, "B" names a class.
static bool parse_object(struct parser *parser, const char *declarator, struct member *member)
{
	if (accept(parser, '?'))
		return parse_block(parser, declarator, member);
	set_scalar(member, POINTER_BYTES, VALUE_POINTER);
	const char *before = parser->at;
	g_autofree char *class = parse_quoted(parser);
	if (class && parser->named_fields && !strchr("\"})]", *parser->at)) {
		parser->at = before;
		g_clear_pointer(&class, g_free);
	}
	bool untyped = !class || !*class || *class == '<';
	g_autofree char *type =
	        untyped ? g_strconcat("id", class, NULL) : g_strconcat(class, " *", NULL);
	declare(parser, type, declarator, member);
	g_autofree char *target = untyped ? NULL : g_strndup(class, strcspn(class, "<"));
	member->target = profile_intern(parser->profile, target);
	return true;
}

static bool parse_pointer(struct parser *parser, const char *declarator, struct member *member)
{
	bool parsed = true;
	const char *tag = parser->at + strspn(parser->at, "r");
	g_autofree char *target =
	        *tag == '{' && tag[1] != '?' ? g_strndup(tag + 1, strcspn(tag + 1, "=}")) : NULL;
	if (accept(parser, '?')) {
		g_autofree char *function = g_strdup_printf("(*%s)()", declarator);
		declare(parser, "void", function, member);
	} else {
		g_autofree char *pointer = g_strconcat("*", declarator, NULL);
		parser->pointers++;
		parsed = parse_type(parser, pointer, member);
		parser->pointers--;
	}
	set_scalar(member, POINTER_BYTES, VALUE_POINTER);
	member->target = profile_intern(parser->profile, target);
	return parsed;
}

static bool parse_array(struct parser *parser, const char *declarator, struct member *member)
{
	uint64_t count = 0;
	if (!parse_number(parser, &count))
		return false;
	bool pointer = *declarator == '*';
	g_autofree char *array =
	        g_strdup_printf("%s%s%s[%" G_GUINT64_FORMAT "]", pointer ? "(" : "", declarator,
	                        pointer ? ")" : "", count);
	if (!parse_type(parser, array, member) || member->unit_bytes || !accept(parser, ']'))
		return false;
	member->size_bits *= count;
	member->elements *= count;
	return true;
}

// b, position, type, width. Apple's form gives the width alone, which leaves the unit unknown.
static bool parse_bitfield(struct parser *parser, const char *declarator, struct member *member)
{
	uint64_t position = 0;
	uint64_t width = 0;
	if (!parse_number(parser, &position) || !parse_scalar(parser, declarator, member) ||
	    !parse_number(parser, &width) || width > member->size_bits)
		return false;
	g_autofree char *text = g_strdup_printf("%s:%u", member->declaration, (unsigned)width);
	member->declaration = profile_intern(parser->profile, text);
	member->unit_bytes = member->alignment;
	member->offset_bits = position;
	member->size_bits = width;
	return true;
}

// ![size,alignment type]
static bool parse_vector(struct parser *parser, const char *declarator, struct member *member)
{
	uint64_t bytes = 0;
	uint64_t alignment = 0;
	if (!accept(parser, '[') || !parse_number(parser, &bytes) || !accept(parser, ',') ||
	    !parse_number(parser, &alignment))
		return false;
	g_autofree char *vector =
	        g_strdup_printf("%s __attribute__((vector_size(%u)))", declarator, (unsigned)bytes);
	if (!parse_scalar(parser, vector, member))
		return false;
	member->size_bits = bytes * 8;
	member->value = VALUE_OTHER;
	member->alignment = MAX((uint32_t)alignment, 1);
	return accept(parser, ']');
}

static bool parse_prefixed(struct parser *parser, const char *prefix, const char *declarator,
                           struct member *member)
{
	if (!parse_type(parser, declarator, member))
		return false;
	declare(parser, prefix, member->declaration, member);
	return true;
}

static bool parse_fields(struct parser *parser, struct type *record, char closer)
{
	uint64_t end_bits = 0;
	bool named = *parser->at == '"';
	while (!accept(parser, closer)) {
		struct member field = {0};
		g_autofree char *name = parse_quoted(parser);
		parser->named_fields = named;
		if (!parse_type(parser, name ? name : "", &field))
			return false;
		if (!field.unit_bytes && record->kind == TYPE_STRUCT)
			field.offset_bits = packing_offset_bits(&field, end_bits);
		else if (record->kind == TYPE_STRUCT && field.offset_bits < end_bits)
			return false;
		field.name = name && *name ? profile_intern(parser->profile, name) : NULL;
		end_bits = MAX(end_bits, field.offset_bits + field.size_bits);
		if (field.unit_bytes && field.size_bits == 0)
			continue;
		record->alignment = MAX(record->alignment, field.alignment);
		g_array_append_val(record->members, field);
	}
	record->size = round_up(round_up(end_bits, 8) / 8, record->alignment);
	return true;
}

static void declare_record(struct parser *parser, const struct type *record, const char *declarator,
                           struct member *member)
{
	g_autoptr(GString) text = g_string_new(record->kind == TYPE_UNION ? "union " : "struct ");
	if (strcmp(record->name, "?") != 0) {
		g_string_append(text, record->name);
	} else {
		g_string_append_c(text, '{');
		for (uint32_t i = 0; i < record->members->len; i++)
			g_string_append_printf(
			        text, " %s;",
			        g_array_index(record->members, struct member, i).declaration);
		g_string_append(text, " }");
	}
	declare(parser, text->str, declarator, member);
}

// The runtime does not say whose struct it is, so it is never offered for reordering.
static const struct type *add_record(struct profile *profile, const struct type *record)
{
	struct type *type = profile_add_type(profile, record->name, record->kind);
	type->size = record->size;
	type->alignment = record->alignment;
	type->library = true;
	g_array_append_vals(type->members, record->members->data, record->members->len);
	return type;
}

static bool parse_record(struct parser *parser, enum type_kind kind, const char *declarator,
                         struct member *member)
{
	char closer = kind == TYPE_UNION ? ')' : '}';
	size_t length = strcspn(parser->at, kind == TYPE_UNION ? "=)" : "=}");
	g_autofree char *name = g_strndup(parser->at, length);
	g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(struct member));
	struct type record = {.name = name, .kind = kind, .alignment = 1, .members = fields};
	parser->at += length;
	accept(parser, '=');

	bool outer_named_fields = parser->named_fields;
	if (!parse_fields(parser, &record, closer) || (record.size == 0 && parser->pointers == 0))
		return false;
	parser->named_fields = outer_named_fields;
	*member = (struct member){
	        .size_bits = record.size * 8,
	        .alignment = record.alignment,
	        .type = parser->pointers == 0 ? add_record(parser->profile, &record) : NULL,
	        .elements = 1,
	};
	declare_record(parser, &record, declarator, member);
	return true;
}

static bool parse_unqualified(struct parser *parser, const char *declarator, struct member *member)
{
	if (accept(parser, '@'))
		return parse_object(parser, declarator, member);
	if (accept(parser, '^'))
		return parse_pointer(parser, declarator, member);
	if (accept(parser, '['))
		return parse_array(parser, declarator, member);
	if (accept(parser, '{'))
		return parse_record(parser, TYPE_STRUCT, declarator, member);
	if (accept(parser, '('))
		return parse_record(parser, TYPE_UNION, declarator, member);
	if (accept(parser, 'b'))
		return parse_bitfield(parser, declarator, member);
	if (accept(parser, '!'))
		return parse_vector(parser, declarator, member);
	if (accept(parser, 'r'))
		return parse_prefixed(parser, "const", declarator, member);
	if (accept(parser, 'A'))
		return parse_prefixed(parser, "_Atomic", declarator, member);
	if (accept(parser, 'j')) {
		bool parsed = parse_prefixed(parser, "_Complex", declarator, member);
		member->size_bits *= 2;
		member->value = VALUE_OTHER;
		return parsed;
	}
	return parse_scalar(parser, declarator, member);
}

static bool parse_type(struct parser *parser, const char *declarator, struct member *member)
{
	// in, inout, out, bycopy, byref, oneway and invisible-to-the-collector change no layout.
	parser->at += strspn(parser->at, "nNoORV|");
	bool parsed =
	        ++parser->nesting <= MAX_NESTING && parse_unqualified(parser, declarator, member);
	parser->nesting--;
	return parsed && member->size_bits <= MAX_SIZE_BITS;
}

bool objc_encoding_parse(struct profile *profile, const char *name, const char *encoding,
                         struct member *member)
{
	struct parser parser = {.profile = profile, .at = encoding};
	*member = (struct member){0};
	if (!parse_type(&parser, name, member) || *parser.at)
		return false;
	member->name = *name ? profile_intern(profile, name) : NULL;
	return true;
}
