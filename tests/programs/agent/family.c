// Children of every kind. Each prints its pid.
#include "host.h"

#include <spawn.h>
#include <sys/syscall.h>

static void announce(void)
{
	char line[16];
	REQUIRE(write(1, line, sprintf(line, "%d\n", getpid())) > 0);
}

// The child frees 30 of 100 inherited blocks and allocates 5, while the parent frees all.
SCENARIO(inherits)
{
	void *blocks[100];
	int gate[2];
	for (int index = 0; index < 100; index++)
		blocks[index] = counted(index < 99 ? 40 : 1000000);
	REQUIRE(pipe(gate) == 0);
	pid_t child = strcmp(arguments[0], "fork") == 0 ? fork() : _Fork();
	for (int index = 0; child && index < 100; index++)
		free(blocks[index]);
	close(gate[1]);
	if (child == 0) {
		REQUIRE(read(gate[0], gate, 1) == 0);
		for (int index = 0; index < 30; index++)
			free(blocks[index]);
		leak(5);
		announce();
		_exit(0);
	}
	REQUIRE(wait_for(child) == 0);
	announce();
}

SCENARIO(leaks)
{
	leak(atoi(arguments[0]));
	announce();
}

SCENARIO(launches)
{
	char *command[] = {arguments[-2], "leaks", "20", NULL};
	leak(1);
	pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
	if (child == 0) {
		execvp(command[0], command);
		_exit(1);
	}
	REQUIRE(wait_for(child) == 0);
	command[2] = "300";
	REQUIRE(posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0);
	REQUIRE(wait_for(child) == 0);
	leak(1);
	announce();
}

SCENARIO(daemonizes)
{
	int gate[2];
	REQUIRE(pipe(gate) == 0);
	leak(10);
	if (fork() == 0) {
		setsid();
		if (fork() == 0) {
			leak(200);
			announce();
		}
		_exit(0);
	}
	close(gate[1]);
	REQUIRE(read(gate[0], gate, 1) == 0);
}

SCENARIO_MAIN
