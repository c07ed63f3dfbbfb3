// Compares the methods found in stripped GNUstep with those that the runtime itself lists.
#include "binary/binary.h"

#include <dlfcn.h>
#include <link.h>

#define LEAST_METHOD_COUNT 7000

struct runtime {
	int (*list_classes)(void **classes, int count);
	void **(*list_methods)(void *class, unsigned *count);
	void *(*method_selector)(void *method);
	const char *(*selector_name)(void *selector);
	void *(*method_code)(void *method);
};

// Returns how many of the class's methods are in the library.
static unsigned check_methods(const struct runtime *runtime, void *class,
                              const struct link_map *library, const struct binary *binary)
{
	unsigned count = 0;
	unsigned checked = 0;
	g_autofree void **methods = runtime->list_methods(class, &count);
	for (unsigned i = 0; i < count; i++) {
		void *code = runtime->method_code(methods[i]);
		Dl_info place;
		if (!dladdr(code, &place) || (uintptr_t)place.dli_fbase != library->l_addr)
			continue;
		const struct symbol *symbol =
		        extents_find(binary->symbols->functions, (uintptr_t)code - library->l_addr);
		g_assert_nonnull(symbol);
		// Some classes borrow another's methods, so only the selector must agree.
		g_autofree char *ending = g_strdup_printf(
		        " %s]", runtime->selector_name(runtime->method_selector(methods[i])));
		g_assert_true(g_str_has_suffix(symbol->name, ending));
		checked++;
	}
	return checked;
}

static void test_every_method_is_named(void)
{
	void *handle = dlopen("libgnustep-base.so", RTLD_NOW);
	g_assert_nonnull(handle);
	struct runtime runtime = {dlsym(handle, "objc_getClassList"),
	                          dlsym(handle, "class_copyMethodList"),
	                          dlsym(handle, "method_getName"), dlsym(handle, "sel_getName"),
	                          dlsym(handle, "method_getImplementation")};
	struct link_map *library = NULL;
	g_assert_cmpint(dlinfo(handle, RTLD_DI_LINKMAP, &library), ==, 0);
	struct module module = {.path = library->l_name, .name = "gnustep"};
	struct elf_file *file = elf_file_open(module.path, NULL);
	module.build_id = file->build_id;
	struct locate_options options = {0};
	struct binary *binary = binary_new(&module, UINT64_MAX, &options);
	binary_open(binary);

	int count = runtime.list_classes(NULL, 0);
	g_autofree void **classes = g_new(void *, count);
	runtime.list_classes(classes, count);
	unsigned checked = 0;
	for (int i = 0; i < count; i++) {
		void *metaclass = *(void **)classes[i];
		checked += check_methods(&runtime, classes[i], library, binary) +
		           check_methods(&runtime, metaclass, library, binary);
	}
	g_test_message("%u methods", checked);
	g_assert_cmpuint(checked, >=, LEAST_METHOD_COUNT);
	binary_free(binary);
	elf_file_close(file);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/symbols/every-gnustep-method-is-named", test_every_method_is_named);
	return g_test_run();
}
