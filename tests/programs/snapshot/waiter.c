// Waits in a call that any stop or signal would interrupt, and exits with 3 if one does.
#include "ready.h"

#include <sys/epoll.h>

void *block;

int main(void)
{
	block = malloc(1000);
	int poller = epoll_create1(0);
	say_ready();
	epoll_wait(poller, &(struct epoll_event){0}, 1, -1);
	return 3;
}
