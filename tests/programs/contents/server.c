// Usage: server BLOCKS [churn|private]. Grows to that many equal strings, says so, and waits in
// epoll_wait for its input to end. Then it frees all. Exits with 3 if it was interrupted or got a
// child.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct entry {
	struct entry *next;
	char *name;
};

struct entry *entries;

static void *churn(void *unused)
{
	static void *volatile recent[64];
	for (size_t i = 0;; i++) {
		free(recent[i % 64]);
		recent[i % 64] = malloc(i % 7 ? i % 300 : 200000);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc > 2 && strcmp(argv[2], "private") == 0)
		prctl(PR_SET_DUMPABLE, 0);
	else if (argc > 2)
		pthread_create(&thread, NULL, churn, NULL);
	for (long left = strtol(argv[1], NULL, 10); left; left--) {
		struct entry *entry = malloc(sizeof(*entry));
		*entry = (struct entry){entries, strdup("the same name in every entry")};
		entries = entry;
	}
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	int poller = epoll_create1(0);
	struct epoll_event event = {.events = EPOLLIN};
	if (epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0 &&
	    epoll_wait(poller, &event, 1, -1) < 0)
		return 3;
	while (entries) {
		struct entry *entry = entries;
		entries = entry->next;
		free(entry->name);
		free(entry);
	}
	dprintf(STDOUT_FILENO, "done\n");
	return wait(NULL) < 0 && errno == ECHILD ? 0 : 3;
}
