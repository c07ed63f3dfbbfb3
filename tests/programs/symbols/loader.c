// loader [-u|-w] PLUGIN...: calls each plugin. -u unlinks it first. -w then answers each line of
// the input, and allocates from a new call when the input ends.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct farewell {
	long words[9];
};

struct visit {
	long times[11];
};

struct farewell *volatile farewell;
struct visit *volatile visit;

int main(int argc, char **argv)
{
	for (int i = 1 + (argv[1][0] == '-'); i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_NOW);
		if (!plugin || (!strcmp(argv[1], "-u") && unlink(argv[i])))
			return 1;
		((void (*)(void))dlsym(plugin, "add_entry"))();
		if (!strcmp(argv[1], "-w"))
			dlclose(plugin);
	}
	visit = malloc(sizeof(*visit));
	for (char line[80]; !strcmp(argv[1], "-w") && fgets(line, sizeof(line), stdin);) {
		fputs(line, stdout);
		fflush(stdout);
	}
	farewell = malloc(sizeof(*farewell));
}
