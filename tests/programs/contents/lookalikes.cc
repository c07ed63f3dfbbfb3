// Usage: lookalikes SCENE. Each scene has bytes that look idle, and that the program cannot give
// up.
#include "scenes.h"

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <tuple>
#include <unordered_map>

struct Guard {
	pthread_rwlock_t state;
};

struct Account {
	uint64_t balance;
	std::mutex access;
	std::condition_variable changed;
	Guard guard;
	std::atomic<uint64_t> readers;
};

static void locks()
{
	make<Account>(some, [](Account &account, int) { account.balance = dice(); });
}

struct Entry {
	std::tuple<std::string, uint64_t> key;
	uint64_t value;
};

static void tuples()
{
	make<Entry>(some, [](Entry &entry, int) { entry = {{"", dice()}, dice()}; });
}

static std::string random_text(size_t length)
{
	std::string text(length, ' ');
	for (char &letter : text)
		letter = (char)('a' + dice() % 26);
	return text;
}

struct Holder {
	std::string brief, full;
	std::map<uint64_t, uint64_t> sorted;
	std::unordered_map<uint64_t, uint64_t> hashed;
	std::list<uint64_t> linked;
	std::vector<bool> bits;
	std::string packet;
};

static void containers()
{
	make<Holder>(some / 5, [](Holder &holder, int) {
		holder.brief = random_text(6);
		holder.full = random_text(40);
		holder.packet = std::string("one") + '\0' + random_text(60);
		holder.packet.shrink_to_fit();
		holder.bits.resize(64);
		for (auto bit : holder.bits)
			bit = dice() % 2;
		for (int k = 0; k < 20; k++) {
			holder.sorted[dice()] = dice();
			holder.hashed[dice()] = dice();
			holder.linked.push_back(dice());
		}
	});
}

static void nodes()
{
	std::map<std::string, std::string> names;
	for (int i = 0; i < many; i++)
		names[random_text(7)] = random_text(7);
}

struct Text {
	uint64_t hash, references, length, flags;
};

// One call asks for many sizes.
static void headers()
{
	static Text *all[many];
	for (Text *&text : all) {
		size_t length = 8 * (1 + dice() % 8);
		text = (Text *)malloc(sizeof(Text) + length);
		*text = {dice(), 1 + dice() % 3, length, 0};
		memcpy((void *)(text + 1), random_text(length).data(), length);
	}
	asm volatile("" : : "r"(all) : "memory");
}

struct Cell {
	uint64_t kind, place;
};

// The chunks are equal, and each cell has a user of its own.
static void pool()
{
	const int chunk = 64;
	static Cell *cells[many];
	for (int i = 0; i < many; i++) {
		cells[i] = i % chunk ? cells[i - 1] + 1 : (Cell *)malloc(chunk * sizeof(Cell));
		*cells[i] = {UINT64_MAX / (99 - i % chunk), UINT64_MAX / (1 + i % chunk)};
	}
	asm volatile("" : : "r"(cells) : "memory");
}

// Most of the buckets are always empty, since all tables have the same keys.
static void tables()
{
	static void **all[many];
	for (void **&table : all) {
		table = (void **)calloc(8, sizeof(void *));
		for (int bucket : {1, 7})
			table[bucket] = new uint64_t(dice());
	}
	asm volatile("" : : "r"(all) : "memory");
}

struct File {
	unsigned char *bytes;
	char *key_and_value;
};

// They are equal only up to a NUL.
static void prefixes()
{
	const size_t file_bytes = 200;
	make<File>(some, [](File &file, int) {
		file.bytes = (unsigned char *)malloc(file_bytes);
		for (size_t i = 0; i < file_bytes; i++)
			file.bytes[i] = (unsigned char)dice();
		memcpy(file.bytes, "picture", sizeof("picture"));
		std::string both = std::string("a key that all have") + '\0' + random_text(12);
		file.key_and_value = (char *)malloc(both.size() + 1);
		memcpy(file.key_and_value, both.c_str(), both.size() + 1);
	});
}

struct Event {
	void *data;
	uint64_t flags;
	void *handler;
	uint64_t index;
};

// Too few are in use to show how long one is.
static void sparse_array()
{
	std::vector<Event> events(many, {nullptr, 1, nullptr, 2});
	for (int i = 0; i < many; i += 101)
		events[i].data = events[i].handler = &events;
	asm volatile("" : : "r"(events.data()) : "memory");
}

// The same words on a stack as a vector whose end was never written back.
static void stale_end()
{
	auto *start = (uint64_t *)malloc(many * sizeof(uint64_t));
	uint64_t *volatile vector[] = {start, start, start + many};
	for (int i = 0; i < many; i++)
		start[i] = dice();
	free(vector[0]);
}

struct Queue {
	std::deque<uint64_t> items;
};

// The first iterator of each looks like an empty vector.
static void deques()
{
	make<Queue>(some, [](Queue &queue, int) {
		for (int k = 0; k < 63; k++)
			queue.items.push_back(dice());
	});
}

static uint8_t *random_bytes(size_t count)
{
	auto *bytes = (uint8_t *)malloc(count);
	for (size_t i = 0; i < count; i++)
		bytes[i] = (uint8_t)dice();
	return bytes;
}

struct Blob {
	uint8_t *data;
	size_t size, count;
};

struct Page {
	uint8_t *data;
	size_t line_count, max_bytes;
};

struct Parser {
	uint8_t *start, *cursor, *limit;
};

// The bytes are all in use, whatever lies beside the pointer to them.
static void other_counts()
{
	const size_t bytes = 1000;
	static Blob *blobs[some];
	static Page *pages[some];
	static Parser *parsers[some];
	for (int i = 0; i < some; i++) {
		blobs[i] = new Blob{random_bytes(bytes), bytes, 1 + dice() % 3};
		pages[i] = new Page{random_bytes(bytes), dice() % 40, bytes};
		uint8_t *input = random_bytes(bytes);
		parsers[i] = new Parser{input, input + dice() % 50, input + bytes};
	}
	asm volatile("" : : "r"(blobs), "r"(pages), "r"(parsers) : "memory");
}

struct Worker {
	uint64_t id;
	std::string name;
};

// A set of all the short ones would cost more than their holders save.
static void short_names()
{
	make<Worker>(many, [](Worker &worker, int i) {
		worker.id = dice();
		worker.name = i % 5 ? random_text(12) : std::string(40, (char)('a' + i % 3));
	});
}

struct Step {
	uint64_t key, value, peer, scratch;
};

// The heap is as large at the exit as at the peak, but no longer as it was.
static void cleared()
{
	static Step *volatile steps[many];
	for (Step *volatile &step : steps)
		step = new Step{dice(), dice(), dice(), dice()};
	free(random_bytes(4096));
	for (int i = 0; i < many; i++) {
		steps[i]->peer = steps[i]->scratch = 0;
		steps[i] = nullptr;
	}
}

int main(int, char **argv)
{
	const std::map<std::string, void (*)()> scenes = {
	        {"locks", locks},
	        {"other_counts", other_counts},
	        {"short_names", short_names},
	        {"cleared", cleared},
	        {"tuples", tuples},
	        {"containers", containers},
	        {"nodes", nodes},
	        {"headers", headers},
	        {"pool", pool},
	        {"stale_end", stale_end},
	        {"deques", deques},
	        {"tables", tables},
	        {"prefixes", prefixes},
	        {"sparse_array", sparse_array},
	};
	scenes.at(argv[1])();
}
