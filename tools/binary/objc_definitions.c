// Offsets are those of libobjc's module-abi-8.h on a 64-bit machine. GNUstep 2 begins its classes
// and categories with the same fields.
#include "binary/objc_definitions.h"

enum {
	FIRST_MODULE_VERSION = 8,
	LAST_MODULE_VERSION = 10, // which adds a word
	MODULE_BYTES = 32,
	MODULE_SYMTAB = 24,
	SYMTAB_CLASS_COUNT = 16,
	SYMTAB_CATEGORY_COUNT = 18,
	SYMTAB_DEFINITIONS = 24,
	CLASS_METACLASS = 0,
	CLASS_SUPERCLASS = 8,
	CLASS_NAME = 16,
	CLASS_INSTANCE_BYTES = 40,
	CLASS_IVARS = 48,
	CLASS_METHODS = 56,
	CATEGORY_NAME = 0,
	CATEGORY_CLASS_NAME = 8,
	CATEGORY_INSTANCE_METHODS = 16,
	CATEGORY_CLASS_METHODS = 24,
	GNUSTEP2_CATEGORY_BYTES = 56,
};

#define GNUSTEP2_CLASS_SYMBOL "._OBJC_CLASS_"

static const char *superclass_name(struct image *image, enum objc_abi abi, uint64_t class)
{
	if (abi == OBJC_ABI_GCC)
		return image_follow_to_string(image, class + CLASS_SUPERCLASS);
	struct pointer superclass = image_pointer(image, class + CLASS_SUPERCLASS);
	if (superclass.import && g_str_has_prefix(superclass.import, GNUSTEP2_CLASS_SYMBOL))
		return superclass.import + strlen(GNUSTEP2_CLASS_SYMBOL);
	if (superclass.import || !superclass.address)
		return superclass.import;
	return image_follow_to_string(image, superclass.address + CLASS_NAME) ?: "?";
}

static bool add_class(GArray *definitions, struct image *image, enum objc_abi abi, uint64_t class)
{
	const char *name = class ? image_follow_to_string(image, class + CLASS_NAME) : NULL;
	if (!name)
		return false;
	uint64_t metaclass = image_follow(image, class + CLASS_METACLASS);
	struct objc_definition definition = {
	        .abi = abi,
	        .class_name = name,
	        .instance_methods = image_follow(image, class + CLASS_METHODS),
	        .class_methods = image_follow(image, metaclass + CLASS_METHODS),
	        .ivars = image_follow(image, class + CLASS_IVARS),
	        .superclass = superclass_name(image, abi, class),
	        .instance_bytes = (int64_t)image_integer(image, class + CLASS_INSTANCE_BYTES, 8),
	};
	g_array_append_val(definitions, definition);
	return true;
}

static bool add_category(GArray *definitions, struct image *image, enum objc_abi abi,
                         uint64_t category)
{
	struct objc_definition definition = {
	        .abi = abi,
	        .class_name = image_follow_to_string(image, category + CATEGORY_CLASS_NAME),
	        .category = image_follow_to_string(image, category + CATEGORY_NAME),
	        .instance_methods = image_follow(image, category + CATEGORY_INSTANCE_METHODS),
	        .class_methods = image_follow(image, category + CATEGORY_CLASS_METHODS),
	};
	if (!category || !definition.class_name || !definition.category)
		return false;
	g_array_append_val(definitions, definition);
	return true;
}

// Returns how many of its entries were read.
static uint64_t add_module(GArray *definitions, struct image *image, uint64_t module)
{
	uint64_t symtab = image_follow(image, module + MODULE_SYMTAB);
	if (!extents_find(image_data_extents(image), symtab))
		return 0;
	uint64_t classes = image_integer(image, symtab + SYMTAB_CLASS_COUNT, 2);
	uint64_t categories = image_integer(image, symtab + SYMTAB_CATEGORY_COUNT, 2);
	uint64_t count = 0;
	while (count < classes + categories &&
	       (count < classes ? add_class : add_category)(
	               definitions, image, OBJC_ABI_GCC,
	               image_follow(image, symtab + SYMTAB_DEFINITIONS + 8 * count)))
		count++;
	return count;
}

static bool is_module(const struct image *image, uint64_t address)
{
	uint64_t version = image_integer(image, address, 8);
	return version >= FIRST_MODULE_VERSION && version <= LAST_MODULE_VERSION &&
	       image_integer(image, address + 8, 8) ==
	               MODULE_BYTES + 8U * (version == LAST_MODULE_VERSION);
}

// What each translation unit passes to __objc_exec_class. A stripped file does not say where those
// modules are, but each begins with its version and size.
static void add_modules(GArray *definitions, struct image *image)
{
	GArray *extents = image_data_extents(image);
	uint64_t address = 0;
	for (guint i = 0; i < extents->len; i++) {
		struct extent extent = g_array_index(extents, struct extent, i);
		// Each entry has a word of its own, unless the file is damaged.
		uint64_t entries = 0;
		for (address = MAX(address, extent.start & ~UINT64_C(7));
		     address < extent.end && extent.end - address >= MODULE_BYTES &&
		     entries < (extent.end - extent.start) / 8;
		     address += 8)
			if (is_module(image, address))
				entries += add_module(definitions, image, address);
	}
}

// Returns whether there is such a section. An object may have several.
static bool add_listed(GArray *definitions, struct image *image, const char *name, bool of_classes)
{
	uint64_t entry_bytes = of_classes ? 8 : GNUSTEP2_CATEGORY_BYTES;
	g_autoptr(GArray) sections = image_sections(image, name);
	for (guint i = 0; i < sections->len; i++) {
		struct extent section = g_array_index(sections, struct extent, i);
		for (uint64_t at = section.start; section.end - at >= entry_bytes;
		     at += entry_bytes)
			if (of_classes)
				add_class(definitions, image, OBJC_ABI_GNUSTEP2,
				          image_follow(image, at));
			else
				add_category(definitions, image, OBJC_ABI_GNUSTEP2, at);
	}
	return sections->len;
}

GArray *objc_definitions_read(struct image *image)
{
	GArray *definitions = g_array_new(FALSE, FALSE, sizeof(struct objc_definition));
	if (!add_listed(definitions, image, "__objc_classes", true))
		add_modules(definitions, image);
	add_listed(definitions, image, "__objc_cats", false);
	return definitions;
}
