// Code that is the same for two types of one size, which optimisers merge. Each pair has its own
// size.
#include "idiom.h"

#define PAIR(name, words) \
	struct name##_a { \
		long counts[words]; \
	}; \
	struct name##_b { \
		double weights[words]; \
	}
#define MAKER(attributes, type) \
	static attributes void *make_##type(void) \
	{ \
		struct type *made = malloc(sizeof(*made)); \
		kept = made; \
		return made; \
	}
// Both orders, as either may be the one that survives.
#define BOTH_WAYS(name, choose) \
	TRAP(name##_a, #name "_a") \
	{ \
		choose(three == 3); \
		STAY(); \
	} \
	TRAP(name##_b, #name "_b") \
	{ \
		choose(three != 3); \
		STAY(); \
	}

static void *volatile kept;

PAIR(branch, 3);
static APART void choose_branch(int first)
{
	if (first) {
		struct branch_a *a = malloc(sizeof(*a));
		kept = a;
	} else {
		struct branch_b *b = malloc(sizeof(*b));
		kept = b;
	}
}
BOTH_WAYS(branch, choose_branch)

#define TWO_MAKERS(name, words, attributes) \
	PAIR(name, words); \
	MAKER(attributes, name##_a) \
	MAKER(attributes, name##_b) \
	static APART void choose_##name(int first) \
	{ \
		kept = first ? make_##name##_a() : make_##name##_b(); \
	} \
	BOTH_WAYS(name, choose_##name)

TWO_MAKERS(inlined, 4, inline)
TWO_MAKERS(folded, 5, APART)

// The functions are merged first and inlined then, which leaves no symbol at all.
PAIR(absorbed, 6);
MAKER(, absorbed_a)
MAKER(, absorbed_b)
TRAP(absorbed_a, "absorbed_a")
{
	KEEP(make_absorbed_a());
}

TRAP(absorbed_b, "absorbed_b")
{
	KEEP(make_absorbed_b());
	KEEP(seven); // or the linker merges the two traps as well
}

int main(void)
{
	return 0;
}
