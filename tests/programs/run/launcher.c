// launcher HOW PROGRAM [ARGUMENT]: starts the program in that way, and exits with its status. With
// "bare_" before HOW, the program gets an empty environment.
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int replace(const char *how, char **argv)
{
	if (!strcmp(how, "execv"))
		execv(argv[0], argv);
	if (!strcmp(how, "execvp"))
		execvp(argv[0], argv);
	if (!strcmp(how, "execle"))
		execle(argv[0], argv[0], NULL, environ);
	if (!strcmp(how, "fexecve"))
		fexecve(open(argv[0], O_RDONLY), argv, environ);
	if (!strcmp(how, "execveat"))
		execveat(open("/", O_PATH), argv[0] + 1, argv, environ, 0);
	if (!strcmp(how, "raw_exec"))
		syscall(SYS_execve, argv[0], argv, environ);
	return -1;
}

static int start(const char *how, char **argv)
{
	int status = -1;
	pid_t pid;
	if (!strcmp(how, "system"))
		return system(argv[0]);
	if (!strcmp(how, "popen"))
		return pclose(popen(argv[0], "w"));
	if (!strcmp(how, "spawn") && !posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ))
		waitpid(pid, &status, 0);
	if (!strcmp(how, "raw")) {
		if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
			_exit(replace("raw_exec", argv));
		syscall(SYS_wait4, -1, &status, 0, 0);
	}
	return status < 0 ? replace(how, argv) : status;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	const char *how = argv[1];
	if (!strncmp(how, "bare_", 5)) {
		static char *empty[1];
		environ = empty;
		how += 5;
	}
	int status = start(how, argv + 2);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 99;
}
