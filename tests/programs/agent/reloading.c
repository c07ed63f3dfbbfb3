// ROUNDS PLUGIN...: loads, calls and unloads each plugin in turn.
#include "host.h"

#include <dlfcn.h>
#include <sys/mman.h>

int main(int count, char **arguments)
{
	for (int round = atoi(arguments[1]); round; round--) {
		Dl_info loaded = {0};
		for (int index = 2; index < count; index++) {
			void *plugin = dlopen(arguments[index], RTLD_NOW);
			REQUIRE(plugin);
			void (*work)(void) = dlsym(plugin, "work");
			work();
			dladdr(work, &loaded);
			dlclose(plugin);
		}
		// The next round's must go elsewhere.
		if (round % 2)
			REQUIRE(mmap(loaded.dli_fbase, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			             -1, 0) != MAP_FAILED);
	}
	return 0;
}
