// Known counts behind wrappers that no list names.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))

struct record {
	char kind;
	double price;
	char flag;
};

static void *volatile sink;

static OUT_OF_LINE void *fetch(size_t bytes)
{
	return memset(malloc(bytes), 0, bytes);
}

static OUT_OF_LINE void *obtain(size_t bytes)
{
	return sink = fetch(bytes);
}

// Many callers, but one size, and a string of its own.
static OUT_OF_LINE void record_new(const char *label)
{
	struct record *record = obtain(sizeof(*record));
	record->kind = 1;
	sink = strdup(label);
}

static OUT_OF_LINE void add_buffer(void)
{
	sink = obtain(4104);
}

static OUT_OF_LINE void add_line(void)
{
	char *line = obtain(100);
	line[malloc_usable_size(line) - 1] = 0;
}

static OUT_OF_LINE void churn(void)
{
	free(obtain(40));
}

int main(void)
{
	for (int i = 0; i < 500; i++)
		churn();
	for (int i = 0; i < 1000; i++) {
		record_new("a");
		record_new("bread");
		record_new("cheddar cheese");
	}
	for (int i = 0; i < 10; i++)
		add_line();
	for (int i = 0; i < 20; i++)
		add_buffer();
	free(sink);
	return 0;
}
