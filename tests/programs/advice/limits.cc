// Blocks for which advice must not claim too much, or give up too soon.
#include <cstdlib>
#include <malloc.h>
#include <vector>

struct Short {
	long words[14];
};

struct Long {
	long words[20];
};

struct Loose {
	char first;
	long value;
	char second;
	long other;
};

struct Link {
	Link *next;
	long value;
};

struct Quad {
	long words[4];
};

struct Path {
	long count, capacity, flags, owner;
	Quad steps[];
};

static Short *volatile a_short;
static Long *volatile a_long;
static Loose *volatile a_loose;
static Link *volatile a_link;
static Quad *volatile some_quads;
static Path *volatile a_path;
static void *volatile kept;
static volatile size_t used_bytes;

constexpr int COUNT = 10000;

extern "C" {

static void one_line()
{
	for (int made = 0; made < COUNT; made++)
		a_short = new Short(), a_long = new Long();
}

static void loose()
{
	for (int made = 0; made < COUNT; made++)
		a_loose = new Loose();
}

static void counted_links()
{
	for (int made = 0; made < COUNT; made++) {
		Link *link = static_cast<Link *>(malloc(sizeof *link));
		used_bytes += malloc_usable_size(a_link = link);
	}
}

static void counted_entries()
{
	for (int made = 0; made < COUNT; made++)
		used_bytes += malloc_usable_size(kept = malloc(24));
}

static void quads()
{
	for (int made = 0; made < COUNT; made++)
		some_quads = new Quad[4];
}

static void paths()
{
	for (int made = 0; made < COUNT; made++) {
		Path *path = static_cast<Path *>(malloc(sizeof *path + 3 * sizeof(Quad)));
		path->count = 3;
		a_path = path;
	}
}

static void vectors()
{
	for (int made = 0; made < COUNT; made++)
		kept = new std::vector<Quad>(4);
}
}

int main()
{
	one_line();
	loose();
	counted_links();
	counted_entries();
	quads();
	paths();
	vectors();
}
