#include "infer/rtti.h"

#include "binary/demangler.h"
#include "code/callee.h"
#include "code/machine.h"

enum {
	VTABLE_OFFSET_TO_TOP = -16,
	VTABLE_TYPE_INFO = -8,
	TYPE_INFO_NAME = 8,
	TYPE_INFO_BASE = 16,       // with one plain base
	TYPE_INFO_BASE_COUNT = 20, // otherwise
	TYPE_INFO_BASES = 24,
	BASE_BYTES = 16,
	MAX_BASES = 16,
	MAX_SEARCHED_METHODS = 8,
	MAX_DESTRUCTOR_BYTES = 512,
};

static const char *after_prefix(const char *symbol, const char *prefix)
{
	return symbol && g_str_has_prefix(symbol, prefix) ? symbol + strlen(prefix) : NULL;
}

static const char *object_name(struct code *code, struct pointer pointer)
{
	const struct symbol *symbol = extents_find(code->binary->symbols->objects, pointer.address);
	return pointer.import || !symbol ? pointer.import : symbol->name;
}

static const char *type_info_name(struct code *code, struct pointer type_info)
{
	struct image *image = code->binary->image;
	const char *name = after_prefix(object_name(code, type_info), "_ZTI");
	if (name || type_info.import || !image_is_constant(image, type_info.address))
		return name;
	name = image_string(image,
	                    image_pointer(image, type_info.address + TYPE_INFO_NAME).address);
	// A star marks a name that is local to its unit.
	name += name && *name == '*';
	return name && *name && strchr("123456789NSZ", *name) ? name : NULL;
}

struct rtti_class rtti_class_of(struct code *code, struct value vtable_pointer)
{
	struct rtti_class class = {.code = code};
	struct image *image = code->binary->image;
	uint64_t address = vtable_pointer.offset;
	if (vtable_pointer.base == BASE_IMPORT)
		class.name = after_prefix(vtable_pointer.import, "_ZTV");
	if (!value_is_constant(vtable_pointer) || address % 8 ||
	    image_integer(image, address + VTABLE_OFFSET_TO_TOP, 8))
		return class;
	if (image_is_constant(image, address)) {
		struct pointer type_info = image_pointer(image, address + VTABLE_TYPE_INFO);
		class.name = type_info_name(code, type_info);
		class.type_info = type_info.import ? 0 : type_info.address;
		class.vtable = address;
	}
	if (!class.name)
		class.name =
		        after_prefix(object_name(code, (struct pointer){address, NULL}), "_ZTV");
	return class;
}

// Which form a type_info has is not asked: a word that is no base does not lead to this name.
static bool has_ancestor(struct code *code, uint64_t type_info, const char *name, int depth)
{
	struct image *image = code->binary->image;
	struct pointer single = image_pointer(image, type_info + TYPE_INFO_BASE);
	bool is_single = type_info_name(code, single);
	uint64_t count = is_single ? 1 : image_integer(image, type_info + TYPE_INFO_BASE_COUNT, 4);
	for (uint64_t i = 0; count <= MAX_BASES && i < count && depth < MAX_BASES; i++) {
		struct pointer base = is_single ? single
		                                : image_pointer(image, type_info + TYPE_INFO_BASES +
		                                                               i * BASE_BYTES);
		const char *base_name = type_info_name(code, base);
		if (!base_name)
			break;
		if (!strcmp(base_name, name) ||
		    (!base.import && has_ancestor(code, base.address, name, depth + 1)))
			return true;
	}
	return false;
}

bool rtti_derives(const struct rtti_class *derived, const struct rtti_class *base)
{
	return derived->type_info && has_ancestor(derived->code, derived->type_info, base->name, 0);
}

char *rtti_readable_name(const struct rtti_class *class)
{
	g_autofree char *bare = g_strndup(class->name, strcspn(class->name, "@."));
	return cplus_demangle_v3(bare, DMGL_TYPES | DMGL_PARAMS);
}

// Looks for operator delete(this, size) in a straight pass.
static uint64_t size_deleted_by(struct code *code, struct extent method)
{
	const int *arguments = code->architecture->arguments;
	struct body body = {.code = code};
	struct machine machine;
	machine_enter(&machine, &body);
	machine.registers[arguments[0]] = (struct value){.base = BASE_BLOCK};
	for (uint64_t address = method.start; address < method.end;) {
		const struct instruction *instruction = code_instruction(code, address);
		address += instruction->length;
		machine_execute(&machine, instruction, NULL, NULL);
		if (instruction->flow != FLOW_CALL && instruction->flow != FLOW_JUMP)
			continue;
		struct callee *callee = code_callee(code, machine_target(&machine, instruction));
		struct value object = machine.registers[arguments[0]];
		if (g_str_has_prefix(callee->name, "_ZdlPvm") && object.base == BASE_BLOCK &&
		    !object.offset && value_is_constant(machine.registers[arguments[1]]))
			return machine.registers[arguments[1]].offset;
		machine_return_from(&machine, callee, code->architecture->call_clobbers);
	}
	return 0;
}

uint64_t rtti_class_bytes(const struct rtti_class *class)
{
	struct image *image = class->code->binary->image;
	uint64_t bytes = 0;
	for (int i = 0; class->vtable && !bytes && i < MAX_SEARCHED_METHODS; i++) {
		struct pointer method = image_pointer(image, class->vtable + 8 * i);
		struct extent extent = image_function_extent(image, method.address);
		if (!method.import && (!method.address || extent.start != method.address))
			break;
		if (extent.end - extent.start <= MAX_DESTRUCTOR_BYTES)
			bytes = size_deleted_by(class->code, extent);
	}
	return bytes;
}
