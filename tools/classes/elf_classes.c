// Offsets are those of libobjc's module-abi-8.h, and of libobjc2's ivar.h.
#include "classes/elf_classes.h"

#include "base/failure.h"
#include "binary/objc_definitions.h"

enum {
	IVAR_ENCODING = 8,
	IVAR_OFFSET = 16,
	GCC_LIST_IVARS = 8,
	GCC_IVAR_BYTES = 24,
	GNUSTEP2_LIST_IVARS = 16,
	GNUSTEP2_IVAR_SIZE = 24,
	GNUSTEP2_IVAR_FLAGS = 28,
	GNUSTEP2_IVAR_BYTES = 32,
	GNUSTEP2_OWNERSHIP_MASK = 3,
	GNUSTEP2_WEAK = 2,
	GNUSTEP2_ALIGNMENT_SHIFT = 3,
	GNUSTEP2_ALIGNMENT_MASK = 63,
};

static struct objc_ivar read_ivar(struct image *image, enum objc_abi abi, uint64_t entry)
{
	uint64_t offset = entry + IVAR_OFFSET;
	struct objc_ivar ivar = {.name = image_follow_to_string(image, entry),
	                         .encoding = image_follow_to_string(image, entry + IVAR_ENCODING)};
	if (abi == OBJC_ABI_GNUSTEP2) {
		uint64_t flags = image_integer(image, entry + GNUSTEP2_IVAR_FLAGS, 4);
		offset = image_follow(image, offset);
		ivar.bytes = (uint32_t)image_integer(image, entry + GNUSTEP2_IVAR_SIZE, 4);
		ivar.is_weak = (flags & GNUSTEP2_OWNERSHIP_MASK) == GNUSTEP2_WEAK;
		ivar.placed_by_runtime = true;
		ivar.alignment =
		        1U << MIN(flags >> GNUSTEP2_ALIGNMENT_SHIFT & GNUSTEP2_ALIGNMENT_MASK, 31);
	}
	// An offset of 0 may be kept among the zeroed data, which is not in the file.
	ivar.offset = (uint32_t)image_integer(image, offset, 4);
	return ivar;
}

static bool add_class(struct class_list *list, struct image *image,
                      const struct objc_definition *definition, GError **error)
{
	bool is_gcc = definition->abi == OBJC_ABI_GCC;
	if (is_gcc && definition->instance_bytes < 0)
		return fail(error, "it is built for the ObjFW or GNUstep 1 runtime, whose layouts "
		                   "only heapslack run reads");
	struct listed_class stated = {
	        .name = definition->class_name,
	        .superclass = definition->superclass,
	        .placement = is_gcc ? PLACED_BY_COMPILER : PLACED_BY_RUNTIME,
	        .end = is_gcc ? (uint32_t)MIN(definition->instance_bytes, UINT32_MAX) : 0,
	};
	struct listed_class *class = class_list_add(list, stated, error);
	if (!class)
		return false;
	class->start = class->end;
	uint64_t entry = definition->ivars + (is_gcc ? GCC_LIST_IVARS : GNUSTEP2_LIST_IVARS);
	for (uint64_t left = definition->ivars ? image_integer(image, definition->ivars, 4) : 0;
	     left; left--, entry += is_gcc ? GCC_IVAR_BYTES : GNUSTEP2_IVAR_BYTES) {
		struct objc_ivar ivar = read_ivar(image, definition->abi, entry);
		// gcc gives an unnamed bitfield no name at all.
		ivar.name = ivar.name ?: ivar.encoding ? "" : NULL;
		if (!class_list_add_ivar(list, class, ivar, error))
			return false;
		class->start = MIN(class->start, ivar.offset);
	}
	list->allocator = list->allocator ?: "glibc";
	return true;
}

// Its relocations and its class list are found through the section headers, which come last.
static bool check_file(const struct elf_file *file, GError **error)
{
	if (!file)
		return fail(error, "it is damaged, or not a 64-bit little-endian ELF file");
	if (elf64_getehdr(file->elf)->e_type == ET_CORE)
		return fail(error,
		            "it is a core file; give the program, or use heapslack snapshot");
	return elf_nextscn(file->elf, NULL) ||
	       fail_damaged_binary(error, "it is cut short, or its section headers are gone");
}

bool elf_classes_read(struct class_list *list, const char *path, GError **error)
{
	elf_version(EV_CURRENT);
	struct elf_file *file = elf_file_open(path, NULL);
	bool read = check_file(file, error);
	struct image *image = image_new(read ? file : NULL);
	g_autoptr(GArray) definitions = objc_definitions_read(image);
	for (guint i = 0; read && i < definitions->len; i++) {
		const struct objc_definition *definition =
		        &g_array_index(definitions, struct objc_definition, i);
		read = definition->category || add_class(list, image, definition, error);
	}
	image_free(image);
	elf_file_close(file);
	return read;
}
