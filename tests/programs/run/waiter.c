// Usage: waiter [daemon]
// Allocates, writes its pid to the file "ready", and waits for the file "go" to allocate again.
// SIGUSR1 ends the wait too. Prints the number of interrupts that it got.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PATIENCE_STEPS 6000

static void *volatile sink;
static volatile sig_atomic_t interrupts;
static volatile sig_atomic_t woken;

static void note_signal(int signal_number)
{
	interrupts += signal_number == SIGINT;
	woken |= signal_number == SIGUSR1;
}

static void early(void)
{
	sink = malloc(1111);
}

static void late(void)
{
	sink = malloc(2222);
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1 && daemon(1, 0) != 0)
		return 1;
	signal(SIGINT, note_signal);
	signal(SIGUSR1, note_signal);
	early();
	FILE *file = fopen("pid", "w");
	if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file) || rename("pid", "ready"))
		return 1;
	for (int step = 0; step < PATIENCE_STEPS && !woken && access("go", F_OK) != 0; step++)
		usleep(10000);
	late();
	printf("interrupts: %d\n", interrupts);
	return 0;
}
