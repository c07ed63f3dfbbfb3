// Only the blocks of the subclass use Shape.parent, and nothing shows their type.
#include "ready.h"

struct Shape {
	long x, y;
	Shape *parent;
	long unused;
};

struct Group : Shape {
	long members[5];
};

Shape *shapes[30000];
Group *no_group; // puts the class into the debug info
void *(*volatile allocate)(size_t, size_t) = calloc;
volatile size_t group_bytes = sizeof(Group);

int main(int count, char **)
{
	for (int i = 0; i < 30000; i++) {
		void *volatile group = i % 3 == 2 ? allocate(1, group_bytes) : nullptr;
		shapes[i] = group ? (Shape *)group : new Shape();
		*shapes[i] = {random() << 31, random() << 31, group ? shapes[i - 1] : nullptr, 0};
	}
	if (count > 1)
		wait_to_be_read();
}
