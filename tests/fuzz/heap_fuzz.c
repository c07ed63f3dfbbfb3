// libFuzzer target for reading a heap that is torn, cyclic or hostile, and for its report.
//
// Random bytes would hardly ever be pointers or lengths, so each pair of input bytes makes one word
// of the heap. The blocks get the buckets and types of tests/captures/finished-1.slack.
#include "advice/advised_table.h"
#include "capture/capture.h"
#include "contents/contents.h"
#include "heap/heap_copy.h"
#include "heap/reading.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

#define BASE UINT64_C(0x100000000)
#define WORDS 4096
#define PAGE_BYTES 4096
#define GLOBAL_WORDS 512

static uint64_t words[WORDS];
static uint8_t absent_pages, unreadable_page;

static uint64_t word_from(uint16_t code)
{
	uint64_t number = code >> 3;
	const uint64_t kinds[] = {0,
	                          number % 64,
	                          number,
	                          -number,
	                          number << 32 | number % 16,
	                          BASE + number % WORDS * WORD_BYTES,
	                          BASE + number * 4,
	                          UINT64_C(0x6161616161616161) >> number % 8 * 8};
	return kinds[code & 7];
}

static size_t read_words(G_GNUC_UNUSED const struct memory *memory, uint64_t address, void *buffer,
                         size_t bytes)
{
	size_t done = 0;
	for (uint64_t at = address - BASE;
	     done < bytes && at < sizeof(words) && at / PAGE_BYTES != unreadable_page; at++)
		((uint8_t *)buffer)[done++] = ((const uint8_t *)words)[at];
	return done;
}

static void find_pages(G_GNUC_UNUSED const struct memory *memory, uint64_t address, size_t pages,
                       uint8_t *states)
{
	for (size_t i = 0; i < pages; i++)
		states[i] = absent_pages >> (address / PAGE_BYTES + i) % 8 & 1 ? PAGE_ABSENT
		                                                               : PAGE_RESIDENT;
}

static struct profile *load_sample(void)
{
	g_autofree char *path =
	        g_build_filename(g_getenv("FUZZ_CAPTURES"), "finished-1.slack", NULL);
	struct capture_merger *merger = capture_merger_new(SUM_AT_LIMIT);
	g_assert_true(capture_merger_add(merger, path, NULL));
	return capture_merger_finish(merger);
}

static void list_blocks(struct heap *heap, const GArray *buckets, const uint8_t *data, size_t size,
                        struct word_map *sources)
{
	for (guint i = 0; i < buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
		// Some sizes disagree with the type, as after a race.
		uint64_t bytes =
		        data[i % size] % 8 ? bucket->min_requested : data[i % size] * UINT64_C(9);
		heap_add_group(heap, i, bytes, bytes + WORD_BYTES, bucket->header_bytes);
		word_map_intern(sources, i, i + 1);
	}
	uint64_t address = BASE + GLOBAL_WORDS * WORD_BYTES;
	// Only blocks that can all be read are copied.
	uint64_t end = BASE + (data[0] & 2 ? sizeof(words) / 2 : sizeof(words) + PAGE_BYTES);
	for (size_t i = 0; buckets->len && address < end; i++) {
		uint32_t group =
		        (data[i / 128 % size] * 256U + data[(i / 128 + 1) % size]) % buckets->len;
		heap_add_block(heap, address, group);
		address += MIN(round16(heap_group(heap, group)->size), PAGE_BYTES);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 4)
		return 0;
	absent_pages = data[0] & data[1] & data[2];
	unreadable_page = data[3];
	for (size_t i = 0; i < WORDS; i++)
		words[i] =
		        word_from((uint16_t)(data[2 * i % size] | data[(2 * i + 1) % size] << 8));
	g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct mapping));
	g_autoptr(GArray) threads = g_array_new(false, false, sizeof(struct thread_state));
	g_autoptr(GArray) own_ranges = g_array_new(false, false, sizeof(struct address_range));
	g_array_append_vals(mappings,
	                    &(struct mapping){.start = BASE,
	                                      .end = BASE + sizeof(words),
	                                      .path = data[1] & 1 ? "/program" : "",
	                                      .readable = true,
	                                      .writable = true},
	                    1);
	g_array_append_vals(
	        threads, &(struct thread_state){.stack_pointer = words[0], .registers = {words[1]}},
	        1);
	struct memory memory = {read_words, find_pages, NULL,
	                        PAGE_BYTES, mappings,   .threads = threads};

	g_autoptr(Profile) profile = load_sample();
	struct process *process = profile->processes->pdata[0];
	g_autoptr(Heap) heap = heap_new();
	g_auto(WordMap) sources = {0};
	heap->keeps_examples = true;
	list_blocks(heap, process->buckets, data, size, &sources);
	heap->copy = data[0] & 1 ? heap_copy_new() : NULL;
	heap_read(heap, &memory, own_ranges, NO_DEADLINE);
	if (heap->copy)
		heap_read_copy(heap);
	// Blocks past the end are never read, which would leave the owners out.
	heap->is_whole = true;
	g_autoptr(Resolver) resolver =
	        resolver_new(&(struct locate_options){.sysroot = "/nonexistent"});
	contents_join(resolver, profile, process, VIEW_EXIT, heap, &sources);

	struct query query = {.by = data[2] & 1 ? BY_OWNER : BY_SITE};
	g_autoptr(Table) table = advised_table_build(profile, &query, NULL);
	FILE *out = fopen("/dev/null", "w");
	report_write_json(out, &(struct report){.table = table}, NULL);
	g_assert_true(capture_write(profile, out, NULL));
	fclose(out);
	return 0;
}
