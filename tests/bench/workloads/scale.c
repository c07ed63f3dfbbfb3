// Usage: scale live|allocations|stacks|forks COUNT
// Makes COUNT blocks that stay live, that are freed at once, that each have a stack of their own,
// or that are each made by a child of their own.
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile sink;

static void level0(long path)
{
	sink = malloc(24 + path);
}

// The agent folds repeated frames, so each level is a function of its own. Its ten call sites are
// chosen by a decimal digit of the path; the distinct assembler comments keep them apart.
#define BRANCH(next, digit) \
	case digit: \
		next(path / 10); \
		__asm__ volatile("// " #digit); \
		break;
#define FIVE_BRANCHES(next, a, b, c, d, e) \
	BRANCH(next, a) BRANCH(next, b) BRANCH(next, c) BRANCH(next, d) BRANCH(next, e)
#define LEVEL(name, next) \
	static __attribute__((noinline)) void name(long path) \
	{ \
		switch (path % 10) { \
			FIVE_BRANCHES(next, 0, 1, 2, 3, 4) \
			FIVE_BRANCHES(next, 5, 6, 7, 8, 9) \
		} \
	}

LEVEL(level1, level0)
LEVEL(level2, level1)
LEVEL(level3, level2)
LEVEL(level4, level3)
LEVEL(level5, level4)
LEVEL(level6, level5)

static void keep_block(long index)
{
	sink = malloc(8 + index % 10 * 8);
}

static void drop_block(long index)
{
	level1(index % 10);
	free(sink);
}

static void fork_child(long index)
{
	pid_t child = fork();
	keep_block(index);
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	void (*step)(long) = level6;
	if (strcmp(argv[1], "live") == 0)
		step = keep_block;
	else if (strcmp(argv[1], "allocations") == 0)
		step = drop_block;
	else if (strcmp(argv[1], "forks") == 0)
		step = fork_child;
	for (long index = 0, count = atol(argv[2]); index < count; index++)
		step(index);
	return 0;
}
