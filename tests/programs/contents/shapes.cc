// Usage: shapes SCENE. Waste in arrays, at the ends of records and in containers of containers.
#include "scenes.h"

#include <array>
#include <cstring>
#include <list>
#include <memory>
#include <unordered_set>

struct Person {
	uint64_t id;
	char name[BEFORE(128) AFTER(17)];
	uint64_t stamp;
};

static void long_array()
{
	make<Person>(many, [](Person &person, int) {
		person.id = dice();
		person.stamp = dice();
		snprintf(person.name, sizeof(person.name), "%014llx",
		         (unsigned long long)dice() >> 8);
	});
}

struct Histogram {
	uint64_t id;
	std::array<BEFORE(int64_t) AFTER(int8_t), 16> counts;
};

static void wide_array()
{
	make<Histogram>(many, [](Histogram &histogram, int) {
		histogram.id = dice();
		for (auto &count : histogram.counts)
			count = (int)(dice() % 100) - 50; // NOLINT: it fits
	});
}

struct Link {
	uint64_t key, value;
	BEFORE(size_t) AFTER(uint8_t) left, right;
};

static void no_index()
{
	make<Link>(many, [](Link &link, int i) {
		link.key = dice();
		link.value = dice();
		link.left = i % 3 ? i % 100 : -1;
		link.right = i % 5 ? i % 90 : -1;
	});
}

static std::vector<uint64_t> emptied, filled;

// One line makes both, and only the smaller has room to spare.
static void two_owners()
{
	for (auto *numbers : {&emptied, &filled}) {
		numbers->resize(numbers == &emptied ? many : 2 * many);
		for (uint64_t &number : *numbers)
			number = dice();
	}
	emptied.resize(many / 10);
}

struct Trailing {
	uint64_t words[7];
	BEFORE(void *a, *b, *c, *d, *e, *f, *g, *h;)
};

// The unused members are also a tail of zeros, and are saved only once.
static void trailing()
{
	make<Trailing>(many, [](Trailing &one, int) {
		for (uint64_t &word : one.words)
			word = dice();
	});
}

struct Reading {
	uint64_t time, value, source;
	BEFORE(void *cache; long spare;)
};

static void records()
{
	std::vector<Reading> readings(many);
	for (Reading &reading : readings)
		reading = {dice(), dice(), dice(), BEFORE(nullptr, 0)};
}

struct Remark {
	uint64_t key, value;
	BEFORE(std::string) AFTER(std::unique_ptr<std::string>) text;
};

static void rare_string()
{
	make<Remark>(many, [](Remark &remark, int i) {
		remark.key = dice();
		remark.value = dice();
		if (i % 100 == 0)
			remark.text = AFTER(std::make_unique<std::string>)(std::to_string(i));
	});
}

struct Part {
	uint64_t id;
	BEFORE(std::string kind;)
	AFTER(const std::string *kind;)
};

static void few_strings()
{
	AFTER(std::unordered_set<std::string> kinds;)
	make<Part>(many, [&](Part &part, int i) {
		std::string kind = "a kind of part, number " + std::to_string(100 + i % 50);
		part.kind = BEFORE(std::string(kind)) AFTER(&*kinds.insert(kind).first);
		part.id = dice();
	});
}

struct Word {
	const char *text;
	uint64_t place;
};

// The remedy leaves two copies of some texts.
static void mostly_shared()
{
	static const char *known[700];
	make<Word>(many, [](Word &word, int i) {
		int number = i % 700;
		if (BEFORE(true) AFTER(!known[number]))
			known[number] = strdup(std::to_string(1000000 + number % 500).c_str());
		word = {known[number], dice()};
	});
}

// No member of the program's own is the map.
static void maps_in_vector()
{
	using Pairs = BEFORE(std::map<uint64_t, uint64_t>)
	        AFTER(std::vector<std::pair<uint64_t, uint64_t>>);
	std::vector<Pairs> all(many / 2);
	for (Pairs &pairs : all) {
		AFTER(pairs.reserve(4);)
		for (int k = 0; k < 4; k++)
			pairs.BEFORE(emplace) AFTER(emplace_back)(dice(), dice());
	}
}

struct Scores {
	std::map<uint64_t, BEFORE(std::array<uint64_t, 3>) AFTER(std::array<uint64_t, 2>)>
	        by_player;
};

// The entries change, and stay in maps.
static void other_entries()
{
	make<Scores>(some, [](Scores &scores, int) {
		for (int k = 0; k < 4; k++)
			scores.by_player[dice()].fill(dice());
	});
}

struct Route {
	uint64_t id;
	BEFORE(std::list) AFTER(std::vector)<uint64_t> stops;
};

static void uneven_lists()
{
	make<Route>(many / 2, [](Route &route, int i) {
		route.id = dice();
		AFTER(route.stops.reserve(1 + i % 5);)
		for (int k = 0; k <= i % 5; k++)
			route.stops.push_back(dice());
	});
}

struct User {
	uint64_t id;
	BEFORE(std::map<uint64_t, uint64_t> votes;)
	AFTER(std::vector<std::pair<uint64_t, uint64_t>> votes;)
};

static void empty_maps()
{
	make<User>(many, [](User &user, int i) {
		user.id = dice();
		AFTER(user.votes.resize(i % 4 ? 0 : 5);)
		for (int k = 0; i % 4 == 0 && k < 5; k++) {
			BEFORE(user.votes[dice()] = dice();)
			AFTER(user.votes[k] = {dice(), dice()};)
		}
	});
}

struct Keys {
	uint64_t *slots;
	size_t count, capacity;
};

static void open_table()
{
	make<Keys>(some / 2, [](Keys &keys, int i) {
		keys.capacity = BEFORE(256) AFTER(128);
		bool is_empty = i % 4 == 0;
		AFTER(if (is_empty) return;)
		keys.slots = (uint64_t *)calloc(keys.capacity, sizeof(uint64_t));
		for (; !is_empty && keys.count < 80U + i % 8; keys.count++) {
			size_t slot = dice() % keys.capacity;
			while (keys.slots[slot])
				slot = (slot + 1) % keys.capacity;
			keys.slots[slot] = dice();
		}
	});
}

struct Reused {
	uint8_t *ptr;
	size_t datalen, bufsize;
};

struct Stack {
	uint64_t *values;
	size_t count, size;
};

// Their ends are stale, so only the names tell.
static void named_counts()
{
	const size_t words = 128;
	static Reused *buffers[some];
	static Stack *stacks[some];
	for (int i = 0; i < some; i++) {
		buffers[i] = new Reused{(uint8_t *)malloc(8 * words), 8 + dice() % 80, 8 * words};
		auto *stack = stacks[i] = new Stack{nullptr, 1 + dice() % 10, words};
		stack->values = new uint64_t[words];
		for (size_t k = 0; k < words; k++) {
			((uint64_t *)buffers[i]->ptr)[k] = dice();
			stack->values[k] = dice();
		}
	}
	asm volatile("" : : "r"(buffers), "r"(stacks) : "memory");
}

int main(int, char **argv)
{
	const std::map<std::string, void (*)()> scenes = {
	        {"long_array", long_array},
	        {"wide_array", wide_array},
	        {"trailing", trailing},
	        {"empty_maps", empty_maps},
	        {"open_table", open_table},
	        {"named_counts", named_counts},
	        {"records", records},
	        {"other_entries", other_entries},
	        {"no_index", no_index},
	        {"two_owners", two_owners},
	        {"mostly_shared", mostly_shared},
	        {"rare_string", rare_string},
	        {"few_strings", few_strings},
	        {"maps_in_vector", maps_in_vector},
	        {"uneven_lists", uneven_lists},
	};
	scenes.at(argv[1])();
}
