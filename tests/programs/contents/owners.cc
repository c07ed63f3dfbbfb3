// Blocks with known owners, all still live at exit.
#include <cstdlib>
#include <map>
#include <string>
#include <unistd.h>
#include <vector>

struct Shelf;

struct Book {
	std::string title;
	Shelf *shelf;
};

struct Shelf {
	std::map<int, Book> index;
	std::vector<char *> notes;
};

struct Link {
	Link *next, *previous;
	char *label;
};

struct Pair {
	void *left, *right;
};

struct Token {
	long kind;
};

struct Line {
	std::vector<Token *> tokens;
};

struct Document {
	Line *line;
	std::map<int, int> counts;
};

struct Shape {
	virtual ~Shape() = default;
	long sides = 3;
};

Document *document;
Shelf *shelf;
Link *chain;
void *first_holder, *second_holder;
Pair pair;
Shape *shapes[100];

// Hides the type from the code after the call.
static void *(*volatile opaque_malloc)(size_t) = malloc;
static void *volatile slots[100];

__attribute__((noinline)) static void fill_slots(size_t bytes)
{
	for (auto &slot : slots)
		slot = opaque_malloc(bytes);
}

__attribute__((noinline)) static void fill_other_slots(size_t bytes)
{
	for (auto &slot : slots)
		slot = calloc(1, bytes);
}

// Leaves pointers into the map in the vector's spare capacity, as memory that is used again does.
__attribute__((noinline)) static void fill_document()
{
	document = new Document{new Line, {}};
	std::vector<Token *> &tokens = document->line->tokens;
	tokens.reserve(301);
	tokens.push_back(new Token{1});
	for (int i = 0; i < 300; i++)
		tokens.push_back(reinterpret_cast<Token *>(&document->counts[i]));
	tokens.resize(1);
}

int main()
{
	fill_document();
	shelf = new Shelf;
	for (int i = 0; i < 1000; i++)
		shelf->index[i] = {"a title that is too long to be inline " + std::to_string(i),
		                   shelf};
	fill_slots(sizeof(Link));
	for (auto &slot : slots) {
		Link *link = new (slot) Link{chain, nullptr, (char *)calloc(1, 72)};
		if (chain)
			chain->previous = link;
		chain = link;
	}
	fill_other_slots(sizeof(Shape));
	for (int i = 0; i < 100; i++) {
		shapes[i] = new (slots[i]) Shape;
		slots[i] = nullptr;
	}
	first_holder = second_holder = calloc(1, 5000);
	pair = {calloc(1, 6000), nullptr};
	void *volatile local = calloc(1, 7000);
	_exit(!local);
}
