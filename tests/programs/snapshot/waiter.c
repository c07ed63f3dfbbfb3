// Waits in a call that any stop or signal would interrupt, and exits with 3 if one does.
#include "ready.h"

#include <string.h>
#include <sys/epoll.h>

void *block;

int main(int argc, char **argv)
{
	size_t bytes = argc > 1 && strcmp(argv[1], "mapped") == 0 ? 1000000 : 1000;
	block = malloc(bytes);
	explicit_bzero(block, bytes);
	int poller = epoll_create1(0);
	say_ready();
	epoll_wait(poller, &(struct epoll_event){0}, 1, -1);
	return 3;
}
