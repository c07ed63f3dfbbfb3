// Follows what each translation unit passes to __objc_exec_class. Offsets are those of libobjc's
// module-abi-8.h on a 64-bit machine.
#include "binary/objc_methods.h"

enum {
	MODULE_VERSION = 8,
	MODULE_BYTES = 32,
	MODULE_SYMTAB = 24,
	SYMTAB_CLASS_COUNT = 16,
	SYMTAB_CATEGORY_COUNT = 18,
	SYMTAB_DEFINITIONS = 24,
	CLASS_METACLASS = 0,
	CLASS_NAME = 16,
	CLASS_METHODS = 56,
	CATEGORY_NAME = 0,
	CATEGORY_CLASS_NAME = 8,
	CATEGORY_INSTANCE_METHODS = 16,
	CATEGORY_CLASS_METHODS = 24,
	LIST_COUNT = 8,
	LIST_METHODS = 16,
	METHOD_BYTES = 24,
	METHOD_CODE = 16,
};

static uint64_t follow(struct image *image, uint64_t address)
{
	struct pointer pointer = image_pointer(image, address);
	return pointer.import ? 0 : pointer.address;
}

static const char *follow_to_string(struct image *image, uint64_t address)
{
	return image_string(image, follow(image, address));
}

static void add_methods(GArray *methods, struct image *image, char sign, const char *owner,
                        uint64_t list)
{
	uint64_t count = list ? image_integer(image, list + LIST_COUNT, 4) : 0;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t method = list + LIST_METHODS + i * METHOD_BYTES;
		const char *selector = follow_to_string(image, method);
		if (!selector)
			return;
		uint64_t code = follow(image, method + METHOD_CODE);
		struct objc_method found = {.extent = image_function_extent(image, code)};
		if (!code || found.extent.start != code)
			continue;
		found.name = g_strdup_printf("%c[%s %s]", sign, owner, selector);
		g_array_append_val(methods, found);
	}
}

static bool add_class(GArray *methods, struct image *image, uint64_t class)
{
	const char *name = follow_to_string(image, class + CLASS_NAME);
	if (!name)
		return false;
	uint64_t metaclass = follow(image, class + CLASS_METACLASS);
	add_methods(methods, image, '-', name, follow(image, class + CLASS_METHODS));
	add_methods(methods, image, '+', name, follow(image, metaclass + CLASS_METHODS));
	return true;
}

static bool add_category(GArray *methods, struct image *image, uint64_t category)
{
	const char *name = follow_to_string(image, category + CATEGORY_NAME);
	const char *class = follow_to_string(image, category + CATEGORY_CLASS_NAME);
	if (!name || !class)
		return false;
	g_autofree char *owner = g_strdup_printf("%s(%s)", class, name);
	add_methods(methods, image, '-', owner,
	            follow(image, category + CATEGORY_INSTANCE_METHODS));
	add_methods(methods, image, '+', owner, follow(image, category + CATEGORY_CLASS_METHODS));
	return true;
}

static void add_module(GArray *methods, struct image *image, uint64_t module)
{
	uint64_t symtab = follow(image, module + MODULE_SYMTAB);
	if (!extents_find(image_data_extents(image), symtab))
		return;
	uint64_t classes = image_integer(image, symtab + SYMTAB_CLASS_COUNT, 2);
	uint64_t categories = image_integer(image, symtab + SYMTAB_CATEGORY_COUNT, 2);
	for (uint64_t i = 0; i < classes + categories; i++) {
		uint64_t definition = follow(image, symtab + SYMTAB_DEFINITIONS + 8 * i);
		if (!definition ||
		    !(i < classes ? add_class : add_category)(methods, image, definition))
			return;
	}
}

static void clear_method(void *method)
{
	g_free(((struct objc_method *)method)->name);
}

// A stripped file does not say where its modules are, but each begins with its version and size.
GArray *objc_methods_read(struct image *image)
{
	GArray *methods = g_array_new(FALSE, FALSE, sizeof(struct objc_method));
	g_array_set_clear_func(methods, clear_method);
	GArray *extents = image_data_extents(image);
	for (guint i = 0; i < extents->len; i++) {
		struct extent extent = g_array_index(extents, struct extent, i);
		for (uint64_t address = extent.start & ~UINT64_C(7); address < extent.end;
		     address += 8)
			if (image_integer(image, address, 8) == MODULE_VERSION &&
			    image_integer(image, address + 8, 8) == MODULE_BYTES)
				add_module(methods, image, address);
	}
	return methods;
}
