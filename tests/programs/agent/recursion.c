// Recursion that the agent has to fold. Prints, for each step, the bytes that were allocated while
// it was on the stack.
#include "host.h"

#define INLINED static inline __attribute__((always_inline))

enum {
	STEPS = 6,
	// These are inlined into the interpreter, so only their return addresses tell them apart.
	FIRST_INLINED = 3
};

// Which step to take at each level.
static unsigned char plan[8000];
static unsigned plan_length;
static unsigned calls_under_way[STEPS];
static long bytes_under[STEPS];
static int blocks_per_plan = 1;

static NOINLINE void allocate(void)
{
	leak(blocks_per_plan);
	for (int step = 0; step < STEPS; step++)
		bytes_under[step] += calls_under_way[step] ? 40 * blocks_per_plan : 0;
}

static void interpret(unsigned level);

#define STEP(number, linkage) \
	linkage void step##number(unsigned level) \
	{ \
		calls_under_way[number]++; \
		interpret(level + 1); \
		__asm__ volatile("// " #number : : : "memory"); \
		calls_under_way[number]--; \
	}

STEP(0, static NOINLINE)
STEP(1, static NOINLINE)
STEP(2, static NOINLINE)
STEP(3, INLINED)
STEP(4, INLINED)
STEP(5, INLINED)

static NOINLINE void interpret(unsigned level)
{
	if (level == plan_length)
		allocate();
	else if (plan[level] < FIRST_INLINED)
		(__typeof__(step0) *[]){step0, step1, step2}[plan[level]](level);
	else if (plan[level] == 3)
		step3(level);
	else if (plan[level] == 4)
		step4(level);
	else
		step5(level);
	KEEP(level);
}

static void print_books(void)
{
	for (int step = 0; step < STEPS; step++)
		printf("step%d %ld\n", step, bytes_under[step]);
}

// SEED PLANS: each plan draws its steps from a random few.
SCENARIO(random_plans)
{
	uint64_t random = atoi(arguments[0]);
	for (int left = atoi(arguments[1]); left; left--) {
		unsigned allowed = 1 + next_random(&random) % ((1 << STEPS) - 1);
		plan_length = next_random(&random) % 40;
		for (unsigned level = 0; level < plan_length; level++)
			do
				plan[level] = next_random(&random) % STEPS;
			while (!(allowed >> plan[level] & 1));
		interpret(0);
	}
	print_books();
}

// SEED BLOCKS: deep stacks of one size that differ in a single step, far from both ends.
SCENARIO(deep_plans)
{
	uint64_t random = atoi(arguments[0]);
	blocks_per_plan = atoi(arguments[1]);
	plan_length = 8000;
	for (int round = 0; round < 30; round++) {
		for (unsigned level = 0; level < plan_length; level++)
			plan[level] = level % 2 * FIRST_INLINED;
		unsigned level = 1000 + 2 * (next_random(&random) % 3000);
		unsigned step = next_random(&random) % STEPS;
		plan[level + (step >= FIRST_INLINED)] = step;
		interpret(0);
	}
	print_books();
}

static void odd_level(int depth);

static NOINLINE void even_level(int depth)
{
	leak(1);
	odd_level(depth - 1);
	KEEP(depth);
}

static NOINLINE void odd_level(int depth)
{
	leak(1);
	if (depth > 1)
		even_level(depth - 1);
	KEEP(depth);
}

SCENARIO(mutual_recursion)
{
	even_level(atoi(arguments[0]));
	KEEP(arguments);
}

SCENARIO_MAIN
