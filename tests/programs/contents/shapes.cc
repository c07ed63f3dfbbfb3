// Usage: shapes SCENE. Waste in arrays, at the ends of records and in containers of containers.
#include "scenes.h"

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
	BEFORE(int64_t) AFTER(int8_t) counts[16];
};

static void wide_array()
{
	make<Histogram>(many, [](Histogram &histogram, int) {
		histogram.id = dice();
		for (auto &count : histogram.counts)
			count = (int)(dice() % 100) - 50; // NOLINT: it fits
	});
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

int main(int, char **argv)
{
	const std::map<std::string, void (*)()> scenes = {
	        {"long_array", long_array},       {"wide_array", wide_array},
	        {"trailing", trailing},           {"records", records},
	        {"mostly_shared", mostly_shared}, {"rare_string", rare_string},
	        {"few_strings", few_strings},     {"maps_in_vector", maps_in_vector},
	        {"uneven_lists", uneven_lists},
	};
	scenes.at(argv[1])();
}
