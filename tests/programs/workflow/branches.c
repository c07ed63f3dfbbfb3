// Keeps one block from each of 65,536 distinct stacks. No function repeats within a stack.
#include <stdlib.h>

static void *volatile kept;

static void level_0(void)
{
	kept = malloc(20);
}

#define LEVEL(this, next) \
	static void left_##this(void) \
	{ \
		level_##next(); \
	} \
	static void right_##this(void) \
	{ \
		level_##next(); \
	} \
	static void level_##this(void) \
	{ \
		left_##this(); \
		right_##this(); \
	}

LEVEL(1, 0)
LEVEL(2, 1)
LEVEL(3, 2)
LEVEL(4, 3)
LEVEL(5, 4)
LEVEL(6, 5)
LEVEL(7, 6)
LEVEL(8, 7)
LEVEL(9, 8)
LEVEL(10, 9)
LEVEL(11, 10)
LEVEL(12, 11)
LEVEL(13, 12)
LEVEL(14, 13)
LEVEL(15, 14)
LEVEL(16, 15)

int main(void)
{
	level_16();
	return 0;
}
