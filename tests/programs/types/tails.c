// Headers that are followed by structs. -DTIGHT gives those their best order.
#include <stddef.h>
#include <stdlib.h>

#ifdef TIGHT
struct point {
	double x;
	char kind;
	char flags;
};
#else
struct point {
	char kind;
	double x;
	char flags;
};
#endif

struct polygon {
	long count;
	struct point points[];
};

struct path {
	long count;
	struct point points[1];
};

struct polygon *volatile polygon;
struct path *volatile path;
static volatile size_t ten = 10;

int main(void)
{
	for (int i = 0; i < 1000; i++) {
		polygon = malloc(sizeof(struct polygon) + ten * sizeof(struct point));
		path = malloc(sizeof(struct path) + (ten - 1) * sizeof(struct point));
	}
}
