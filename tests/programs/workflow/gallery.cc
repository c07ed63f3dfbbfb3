// One of each thing that the page must draw.
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

void *volatile kept;

struct Book {
	long number;
	Book *sequel; // always null
	long pages;
	long copies;
};

struct Shelf {
	Book *books[20000];
};

struct Library {
	Shelf *shelf;
};

Library *library;

// Most blocks of the 72-byte class, and none of its rounding.
static void fill_class()
{
	for (int i = 0; i < 5000; i++)
		kept = malloc(72);
}

template <int Number> void stray()
{
	kept = malloc(57);
}

template <int... Numbers> void strays(std::integer_sequence<int, Numbers...>)
{
	(stray<Numbers>(), ...);
}

namespace a_rather_long_namespace::and_another_one_inside_it
{
template <class Key, class Value> struct Catalogue {
	static void add_entry()
	{
		kept = malloc(300000);
	}
};
} // namespace a_rather_long_namespace::and_another_one_inside_it

template <int Depth> void descend()
{
	if constexpr (Depth > 0)
		descend<Depth - 1>();
	else
		kept = malloc(200000);
}

static void *take_scratch()
{
	return malloc(4000000);
}

static void grow_late()
{
	for (int i = 0; i < 1000; i++)
		kept = malloc(1000);
}

int main()
{
	library = new Library;
	library->shelf = new Shelf;
	for (long i = 0; i < 20000; i++)
		library->shelf->books[i] = new Book{i << 40, nullptr, i << 41, i << 42};
	fill_class();
	strays(std::make_integer_sequence<int, 12>());
	using Index = std::map<std::string, std::vector<std::map<std::string, std::string>>>;
	a_rather_long_namespace::and_another_one_inside_it::Catalogue<Index, Index>::add_entry();
	descend<60>();
	free(take_scratch());
	grow_late();
}
