// Usage: savings SCENE. Each scene wastes memory in one known way, unless it is built with -DFIXED.
#include "scenes.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <unordered_map>
#include <unordered_set>

struct Tag {
	char *kind;
	uint64_t id;
	BEFORE(~Tag() { free(kind); })
};

static void duplicates()
{
	AFTER(static char *kinds[50];)
	make<Tag>(many, [](Tag &tag, int i) {
		char text[64];
		snprintf(text, sizeof(text), "SECRET-kind-of-tag-number-%02d", i % 50);
		BEFORE(tag.kind = strdup(text);)
		AFTER(tag.kind = kinds[i % 50] = kinds[i % 50] ?: strdup(text);)
		tag.id = dice();
	});
}

namespace shop::stock
{
struct Label {
	uint64_t id;
	BEFORE(std::string text;)
	AFTER(const std::string *text;)
	uint64_t stamp[3];
};
} // namespace shop::stock

static void labels()
{
	AFTER(std::unordered_set<std::string> texts;)
	make<shop::stock::Label>(many, [&](shop::stock::Label &label, int i) {
		std::string text = std::string(100, 'x') + std::to_string(100000 + i % (many / 4));
		label.text = BEFORE(std::string(text)) AFTER(&*texts.insert(text).first);
		label.id = dice();
		std::generate_n(label.stamp, 3, std::ref(dice));
	});
}

struct Switch {
	char letter;
	uint64_t value;
};

static void switches()
{
	make<Switch>(some, [](Switch &one, int i) {
		one.letter = (char)('a' + i % 20);
		one.value = UINT64_MAX / (1 + i % 20);
	});
}

struct Point {
	uint64_t x, y;
};

struct Series {
	std::vector<Point> points;
};

static void capacity()
{
	make<Series>(some, [](Series &series, int) {
		// The spare part holds old points, so only the vector itself tells its length.
		for (int k = 0; k < 100; k++)
			series.points.reserve(100), series.points.push_back({dice(), dice()});
		series.points.resize(4 + dice() % 9);
		AFTER(series.points.shrink_to_fit();)
	});
}

struct Note {
	std::string text;
};

static void strings()
{
	make<Note>(some, [](Note &note, int) {
		for (int k = 0; k < 400; k++)
			note.text.reserve(400), note.text.push_back((char)('a' + dice() % 26));
		note.text.resize(20 + dice() % 40);
		AFTER(note.text.shrink_to_fit();)
	});
}

static void uneven_strings()
{
	make<Note>(some, [](Note &note, int) {
		for (int k = 0; k < 400; k++)
			note.text.reserve(400), note.text.push_back((char)('a' + dice() % 26));
		note.text.resize(20 + dice() % 360);
		AFTER(note.text.shrink_to_fit();)
	});
}

struct Buffer {
	uint64_t *items;
	uint32_t length, capacity;
	~Buffer()
	{
		free(items);
	}
};

static void buffers()
{
	make<Buffer>(some, [](Buffer &buffer, int) {
		buffer.length = 3 + dice() % 10;
		buffer.capacity = BEFORE(128) AFTER(buffer.length);
		buffer.items = (uint64_t *)malloc(buffer.capacity * sizeof(uint64_t));
		std::generate_n(buffer.items, buffer.capacity, std::ref(dice));
	});
}

struct Index {
	std::unordered_map<uint64_t, uint64_t> table;
};

static void buckets()
{
	make<Index>(some / 10, [](Index &index, int) {
		index.table.reserve(BEFORE(2000) AFTER(40));
		for (int k = 0; k < 40; k++)
			index.table[dice()] = dice();
	});
}

struct Line {
	unsigned char *cells;
	~Line()
	{
		free(cells);
	}
};

static void tails()
{
	make<Line>(some, [](Line &line, int) {
		size_t used = 5 * (10 + dice() % 20), size = BEFORE(5 * 200) AFTER(used);
		line.cells = (unsigned char *)malloc(size);
		for (size_t k = 0; k < size; k++)
			line.cells[k] = k < used ? (unsigned char)dice() : " \0\10\10\1"[k % 5];
	});
}

struct Node {
	uint64_t key, value, stamp;
	BEFORE(void *hook; uint64_t version;)
};

static void unused()
{
	make<Node>(many, [](Node &node, int) {
		node = {dice(), dice(), dice(), BEFORE(nullptr, 0x5ec2e75ec2e7)};
	});
}

struct Item {
	uint64_t key, value;
	BEFORE(std::set<uint64_t> extra;)
	AFTER(std::set<uint64_t> *extra; ~Item() { delete extra; })
};

static void rare()
{
	make<Item>(many, [](Item &item, int i) {
		item.key = dice();
		item.value = dice();
		if (i % 125 == 0)
			(BEFORE(&item.extra) AFTER(item.extra = new std::set<uint64_t>))
			        ->insert(dice());
	});
}

struct Extras {
	uint64_t left[12], right[12];
};

struct Cell {
	uint64_t key, value;
	BEFORE(uint64_t left[12], right[12];)
	AFTER(Extras *extras; ~Cell() { delete extras; })
};

static void rare_pair()
{
	make<Cell>(many, [](Cell &cell, int i) {
		cell.key = dice();
		cell.value = dice();
		if (i % 11 && i % 12 != 1)
			return;
		AFTER(cell.extras = new Extras();)
		auto &holder = BEFORE(cell) AFTER(*cell.extras);
		std::generate_n(i % 11 ? &holder.left[0] : &holder.right[0], 12, std::ref(dice));
	});
}

enum Phase {
	WAITING,
	DONE
};

struct Job {
	uint64_t key, result, spare[2];
	Phase phase;
	uint32_t tries[3];
};

// The results are filled in after the peak.
static void later()
{
	static Job *jobs[many];
	for (Job *&job : jobs)
		job = new Job{dice(), 0, {}, Phase(dice() % 2), {1, 2, (uint32_t)dice()}};
	void *volatile scratch = malloc(1 << 20);
	free(scratch);
	for (Job *job : jobs)
		job->result = dice();
}

struct Counter {
	uint64_t key, value;
	BEFORE(int64_t hits, change, is_open; uint64_t size;)
	AFTER(uint16_t size; int8_t hits, change, is_open;)
};

static void narrow()
{
	make<Counter>(many, [](Counter &counter, int i) {
		counter.key = dice();
		counter.value = dice();
		counter.hits = i % 100;
		counter.change = i % 50 - 25;
		counter.is_open = i % 2;
		counter.size = (uint16_t)(i * 7);
	});
}

struct Env {
	BEFORE(std::map<uint64_t, uint64_t> bindings;)
	AFTER(std::vector<std::pair<uint64_t, uint64_t>> bindings;)
};

static void maps()
{
	make<Env>(many / 2, [](Env &env, int) {
		AFTER(env.bindings.reserve(4);)
		for (int k = 0; k < 4; k++)
			env.bindings.BEFORE(emplace) AFTER(emplace_back)(dice(), dice());
	});
}

struct Scope {
	BEFORE(std::map<uint64_t, uint64_t> names;)
	AFTER(std::vector<uint64_t> names;)
	void *a, *b, *c, *d, *e, *f, *g, *h, *i, *j, *k, *l, *m, *n;
};

// Its type shrinks, but not as advised.
static void scopes()
{
	make<Scope>(some, [](Scope &scope, int i) {
		for (int k = 0; k < 20 + i % 2; k++)
			scope.names.BEFORE(emplace(dice(), dice())) AFTER(push_back(dice()));
	});
}

struct Sample {
	uint64_t value;
	BEFORE(void *cache;)
};

static void elements()
{
	std::vector<Sample> samples(10 * many);
	for (Sample &sample : samples)
		sample.value = dice();
}

struct Dense {
	uint64_t words[5];
	std::vector<uint64_t> more;
};

static void dense()
{
	make<Dense>(many, [](Dense &one, int) {
		std::generate_n(one.words, 5, std::ref(dice));
		one.more.resize(1 + dice() % 40);
		std::generate(one.more.begin(), one.more.end(), std::ref(dice));
	});
}

int main(int, char **argv)
{
	const std::map<std::string, void (*)()> scenes = {
	        {"duplicates", duplicates},
	        {"capacity", capacity},
	        {"strings", strings},
	        {"uneven_strings", uneven_strings},
	        {"buffers", buffers},
	        {"buckets", buckets},
	        {"tails", tails},
	        {"unused", unused},
	        {"rare", rare},
	        {"narrow", narrow},
	        {"maps", maps},
	        {"elements", elements},
	        {"dense", dense},
	        {"labels", labels},
	        {"rare_pair", rare_pair},
	        {"later", later},
	        {"switches", switches},
	        {"scopes", scopes},
	};
	scenes.at(argv[1])();
}
