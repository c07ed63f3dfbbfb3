// Allocates one of each type, and prints its name, its size and the bytes that no member uses.
#include "idiom.h"

#include <list>

struct Nested {
	char first;
	struct {
		char a;
		int b;
	} pairs[2];
	long last;
};
struct Bits {
	unsigned low : 3, high : 14;
	long wide;
	unsigned char flag : 1;
};
struct WithUnion {
	char kind;
	union {
		int whole;
		double real;
	};
};
struct __attribute__((packed)) Packed {
	char kind;
	long value;
	short more;
};
#pragma pack(push, 2)
struct PackedToTwo {
	char kind;
	long value;
	char more;
};
#pragma pack(pop)
struct OverAligned {
	char kind;
	alignas(32) char line[32];
};
struct Empty {
};
struct AfterEmpty : Empty {
	int value;
	char kind;
};
struct Base {
	virtual ~Base() = default;
	int value = 0;
};
struct InTailOfBase : Base {
	char kind = 0;
};
struct Left : virtual Base {
	char left = 0;
};
struct Right : virtual Base {
	int right = 0;
};
struct Diamond : Left, Right {
	char facet = 0;
};
struct Declarators {
	char first;
	int (*callback)(void *, const char *const *, ...);
	char second;
	short (*rows)[3];
	char third;
	int (Base::*method)();
	char fourth;
	const volatile long grid[2][2] = {};
	char fifth;
	std::list<int> numbers;
	char sixth;
	union {
		void *pointer;
		unsigned bits : 5;
	};
};

#define ALLOCATE(type, unused_bytes) \
	do { \
		auto *object = new type; \
		KEEP(object); \
		printf("%s %zu %d\n", #type, sizeof(type), unused_bytes); \
	} while (0)

int main()
{
	ALLOCATE(AfterEmpty, 3);
	ALLOCATE(Bits, 5 + 7);
	ALLOCATE(Declarators, 6 * 7);
	ALLOCATE(Diamond, 7 + 3 + 4);
	ALLOCATE(InTailOfBase, 3);
	ALLOCATE(Nested, 3 + 2 * 3 + 4);
	ALLOCATE(OverAligned, 31);
	ALLOCATE(Packed, 0);
	ALLOCATE(PackedToTwo, 2);
	ALLOCATE(WithUnion, 7);
	return 0;
}
