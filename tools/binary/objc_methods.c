#include "binary/objc_methods.h"

#include "binary/objc_definitions.h"

enum {
	LIST_COUNT = 8,
	METHOD_BYTES = 24,
	GCC_LIST_METHODS = 16,
	GCC_METHOD_CODE = 16,
	GNUSTEP2_LIST_METHODS = 24,
	GNUSTEP2_METHOD_SELECTOR = 8,
};

static void add_methods(GArray *methods, struct image *image, enum objc_abi abi, char sign,
                        const char *owner, uint64_t list)
{
	bool is_gcc = abi == OBJC_ABI_GCC;
	uint64_t count = list ? image_integer(image, list + LIST_COUNT, 4) : 0;
	uint64_t method = list + (is_gcc ? GCC_LIST_METHODS : GNUSTEP2_LIST_METHODS);
	for (uint64_t i = 0; i < count; i++, method += METHOD_BYTES) {
		const char *selector = image_follow_to_string(
		        image,
		        is_gcc ? method : image_follow(image, method + GNUSTEP2_METHOD_SELECTOR));
		if (!selector)
			return;
		uint64_t code = image_follow(image, method + (is_gcc ? GCC_METHOD_CODE : 0));
		struct objc_method found = {.extent = image_function_extent(image, code)};
		if (!code || found.extent.start != code)
			continue;
		found.name = g_strdup_printf("%c[%s %s]", sign, owner, selector);
		g_array_append_val(methods, found);
	}
}

static void clear_method(void *method)
{
	g_free(((struct objc_method *)method)->name);
}

GArray *objc_methods_read(struct image *image)
{
	GArray *methods = g_array_new(FALSE, FALSE, sizeof(struct objc_method));
	g_array_set_clear_func(methods, clear_method);
	g_autoptr(GArray) definitions = objc_definitions_read(image);
	for (guint i = 0; i < definitions->len; i++) {
		struct objc_definition found =
		        g_array_index(definitions, struct objc_definition, i);
		g_autofree char *owner =
		        found.category ? g_strdup_printf("%s(%s)", found.class_name, found.category)
		                       : g_strdup(found.class_name);
		add_methods(methods, image, found.abi, '-', owner, found.instance_methods);
		add_methods(methods, image, found.abi, '+', owner, found.class_methods);
	}
	return methods;
}
