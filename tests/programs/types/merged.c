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

PAIR(inlined, 4);
MAKER(inline, inlined_a)
MAKER(inline, inlined_b)
static APART void choose_inlined(int first)
{
	kept = first ? make_inlined_a() : make_inlined_b();
}
BOTH_WAYS(inlined, choose_inlined)

PAIR(folded, 5);
MAKER(APART, folded_a)
MAKER(APART, folded_b)
static APART void choose_folded(int first)
{
	kept = first ? make_folded_a() : make_folded_b();
}
BOTH_WAYS(folded, choose_folded)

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
