#include "agent/stack/private_libunwind.h"

#include "agent/system/linkage.h"
#include "agent/system/pages.h"

#include <dlfcn.h>
#include <link.h>

#define TEXT_OF(macro) QUOTED(macro)
#define QUOTED(name) #name
#define FIND(library, name) (libunwind.name = dlsym(library, TEXT_OF(UNW_OBJ(name))))

struct private_libunwind libunwind;

// System calls that the agent's use of libunwind does not need, and that a sandbox may forbid. It
// blocks signals around each small allocation, and keeps a pipe open for probing the real stack.
static const char *const needless_imports[] = {"sigprocmask", "pthread_sigmask", "pipe2",
                                               "mincore"};

static int refuse(void)
{
	return -1;
}

static void *take_zeroed(size_t count, size_t size)
{
	return pages_map_table(count * size);
}

const char *private_libunwind_load(void)
{
	// The agent's own dlmopen would take this for a call of the program's.
	__typeof__(dlmopen) *open_in = linkage_find_next("dlmopen");
	void *library = open_in(LM_ID_NEWLM, "libunwind-" TEXT_OF(UNW_TARGET) ".so.8", RTLD_NOW);
	if (!library || !FIND(library, create_addr_space) || !FIND(library, set_caching_policy) ||
	    !FIND(library, init_remote) || !FIND(library, step) || !FIND(library, get_reg) ||
	    !FIND(library, is_signal_frame) || !FIND(library, dwarf_search_unwind_table))
		return dlerror();
	for (size_t index = 0; index < COUNT_OF(needless_imports); index++)
		linkage_replace_import(libunwind.step, needless_imports[index], refuse);
	// For the one address space, which is never freed. Its libc would start a second heap.
	linkage_replace_import(libunwind.step, "malloc", pages_map_table);
	linkage_replace_import(libunwind.step, "calloc", take_zeroed);
	return NULL;
}

bool private_libunwind_holds(const void *address)
{
	const void *wanted = module_at(address);
	const struct link_map *map = module_at(libunwind.step);
	while (map && map != wanted)
		map = map->l_next;
	return map;
}

void private_libunwind_list(uint64_t (*bounds)[2], size_t most)
{
	size_t count = 0;
	for (const struct link_map *map = module_at(libunwind.step); map && count < most;
	     map = map->l_next) {
		struct dl_find_object object;
		// The loader is listed too, but belongs to the program.
		if (_dl_find_object(map->l_ld, &object) != 0 || object.dlfo_link_map != map)
			continue;
		bounds[count][0] = (uintptr_t)object.dlfo_map_start;
		bounds[count++][1] = (uintptr_t)object.dlfo_map_end;
	}
}
