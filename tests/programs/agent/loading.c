// Plugins, and the symbols that a program can see.
#include "host.h"

#include <dlfcn.h>

static void *use_plugin(const char *path, int flags)
{
	void *plugin = dlopen(path, flags);
	REQUIRE(plugin);
	((void *(*)(void))dlsym(plugin, "plugin_allocate"))();
	return plugin;
}

SCENARIO(plugin)
{
	use_plugin(arguments[0], RTLD_NOW | RTLD_LOCAL);
}

static void hand_blocks_to(void *plugin)
{
	REQUIRE(plugin);
	void *(*exchange)(void *) = dlsym(plugin, "exchange");
	for (int block = 0; block < 100; block++)
		exchange(counted(40));
}

SCENARIO(deepbind)
{
	hand_blocks_to(dlopen(arguments[0], RTLD_LAZY | RTLD_DEEPBIND));
}

SCENARIO(in_base_namespace)
{
	hand_blocks_to(dlmopen(LM_ID_BASE, arguments[0], RTLD_NOW));
}

SCENARIO(in_new_namespace)
{
	void *plugin = dlmopen(LM_ID_NEWLM, arguments[0], RTLD_NOW);
	REQUIRE(plugin && ((void *(*)(void *))dlsym(plugin, "exchange"))(NULL));
}

void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *block);

static NOINLINE void ask_libc(void *libc)
{
	void *(*allocate)(size_t) = dlsym(libc, "malloc");
	void (*release)(void *) = dlsym(libc, "free");
	KEEP(allocate(1));
	release(allocate(20));
	KEEP(__libc_calloc(3, 100));
	__libc_free(allocate(4000));
}

SCENARIO(libc_handle)
{
	ask_libc(dlopen("libc.so.6", RTLD_NOW));
}

// Libc's own realloc grows each block where it lies. A second copy of libc tells where it is.
SCENARIO(resized_unseen)
{
	void *copy = dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW);
	void *(*resize)(void *, size_t) =
	        (void *)(dlsym(copy, "realloc") - dlsym(copy, "puts") + dlsym(RTLD_NEXT, "puts"));
	for (int round = 0; round < 100; round++)
		free(resize(malloc(2000), 60000));
	leak(10000);
}

SCENARIO(pending_error)
{
	void *(*allocate)(void) = dlsym(dlopen(arguments[0], RTLD_NOW), "plugin_allocate");
	REQUIRE(!dlopen("/missing.so", RTLD_NOW));
	allocate();
	puts(dlerror() ?: "none");
}

SCENARIO(one_after_another)
{
	void *last_address = NULL;
	for (int round = 0; round < 6; round++) {
		void *plugin = use_plugin(arguments[round % 2], RTLD_NOW);
		void *(*address)(void) = dlsym(plugin, "plugin_allocate");
		// Often enough for the stack to be known by heart.
		for (int call = 1; call < 200; call++)
			address();
		if (round == 5)
			puts((uintptr_t)address >> 12 == (uintptr_t)last_address >> 12
			             ? "same address"
			             : "moved");
		last_address = address;
		dlclose(plugin);
	}
}

static void *(*volatile entries[100])(void);

static void *call_each_plugin(void *unused)
{
	for (size_t index = 0; index < COUNT_OF(entries); index++) {
		while (!entries[index])
			sched_yield();
		entries[index]();
	}
	return unused;
}

SCENARIO(with_thread_data)
{
	pthread_t threads[] = {start_thread(call_each_plugin, NULL),
	                       start_thread(call_each_plugin, NULL)};
	for (size_t index = 0; index < COUNT_OF(entries); index++)
		entries[index] = dlsym(dlopen(arguments[index], RTLD_NOW), "plugin_allocate");
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

SCENARIO(own_names)
{
	struct timespec time;
	pthread_key_t key;
	REQUIRE(clock_gettime(CLOCK_MONOTONIC, &time) == 0 && pthread_key_create(&key, NULL) == 0);
	printf("%zu %u\n", ((size_t(*)(void *))dlsym(RTLD_DEFAULT, "malloc_size"))(NULL), key);
}

SCENARIO(overflows)
{
	char *block = counted(20);
	memset(block, 0, 24);
	KEEP(block);
	free(block);
}

#define WEAK(name) extern void name(void) __attribute__((weak));
#define PROBE(name) printf("%s %d %d\n", #name, name != NULL, dlsym(RTLD_DEFAULT, #name) != NULL);
// clang-format off
#define NAMES(EACH) \
	EACH(object_setClass) EACH(class_createInstance) EACH(object_copy) EACH(objc_getClass) \
	EACH(mallocx) EACH(sdallocx) EACH(tc_malloc) EACH(mi_malloc) EACH(_Znwm)
// clang-format on
NAMES(WEAK)

SCENARIO(probe)
{
	REQUIRE(!dlerror());
	NAMES(PROBE)
}

SCENARIO_MAIN
