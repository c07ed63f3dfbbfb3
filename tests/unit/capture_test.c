// The raw reader on files that the agent rarely writes, or never should.
#include "capture/capture.h"
#include "capture/finished.h"
#include "common/raw_format.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RECORDS 8

// A chunk for each kind of record, in the order of enum raw_chunk_kind.
#define CHUNK_OF(type) \
	union { \
		struct { \
			struct raw_chunk header; \
			type at[RECORDS]; \
		}; \
		char bytes[RAW_CHUNK_BYTES]; \
	}

struct image {
	union {
		struct raw_header header;
		char header_bytes[RAW_HEADER_BYTES];
	};
	CHUNK_OF(struct raw_frame) frames;
	CHUNK_OF(struct raw_node) nodes;
	CHUNK_OF(struct raw_bucket) buckets;
	CHUNK_OF(struct raw_wide_bucket) wide;
};

static struct image image;

#define ID(record) ((uint32_t)(((char *)&(record) - (char *)&image) / RAW_ID_UNIT))
#define START(chunk, kind) \
	((chunk).header = \
	         (struct raw_chunk){kind, sizeof((chunk).header) + sizeof((chunk).at), {0}})

// Two threads, each with its own copy of one stack.
static void reset_image(void)
{
	image = (struct image){.header = {RAW_MAGIC, RAW_VERSION, .used_bytes = sizeof(image),
	                                  .flags = RAW_GLIBC_HEADERS, .peak_epoch = 2}};
	START(image.frames, RAW_CHUNK_FRAMES);
	START(image.nodes, RAW_CHUNK_NODES);
	START(image.buckets, RAW_CHUNK_BUCKETS);
	START(image.wide, RAW_CHUNK_WIDE_BUCKETS);
	for (int thread = 0; thread < 2; thread++) {
		image.frames.at[thread].address = 0x1234;
		image.nodes.at[thread] =
		        (struct raw_node){RAW_ROOT_WHOLE, ID(image.frames.at[thread])};
	}
}

static struct raw_key key_of(int thread, uint32_t traits)
{
	return (struct raw_key){ID(image.nodes.at[thread]), 20 | 24 << 16, traits};
}

static struct profile *read_image(GError **error)
{
	int descriptor = memfd_create("raw", 0);
	g_assert_cmpint(write(descriptor, &image, sizeof(image)), ==, sizeof(image));
	struct capture_merger *merger = capture_merger_new(SUM_AT_LIMIT);
	capture_merger_read(merger, descriptor, error);
	close(descriptor);
	return capture_merger_finish(merger);
}

// Valid until the next call.
static struct bucket only_bucket(void)
{
	static struct profile *profile;
	g_autoptr(GError) error = NULL;
	profile_free(profile);
	profile = read_image(&error);
	g_assert_no_error(error);
	const struct process *process = profile->processes->pdata[0];
	g_assert_cmpuint(process->buckets->len, ==, 1);
	g_assert_cmpuint(profile->stacks->len, ==, STACK_ROOTS + 1);
	return g_array_index(process->buckets, struct bucket, 0);
}

static void assert_refused(const char *fault)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Profile) profile = read_image(&error);
	g_assert_nonnull(error);
	g_assert_nonnull(strstr(error->message, fault));
	g_assert_cmpuint(profile->processes->len, ==, 0);
}

static void threads_add_up(void)
{
	reset_image();
	image.buckets.at[0] =
	        (struct raw_bucket){key_of(0, 0), .allocated = 10, .live = 10, .epoch = 1};
	image.buckets.at[1] =
	        (struct raw_bucket){key_of(1, 0), .live = -7U, .at_peak = -1U, .epoch = 2};
	image.buckets.at[2] = (struct raw_bucket){.key = key_of(1, RAW_TRAIT_ASKED)};
	struct bucket bucket = only_bucket();
	g_assert_cmpuint(bucket.blocks[VIEW_PEAK], ==, 9);
	g_assert_cmpuint(bucket.blocks[VIEW_EXIT], ==, 3);
	g_assert_cmpuint(bucket_amount(&bucket, VIEW_TOTAL).overhead_bytes, ==, 80);
	g_assert_true(bucket.asked);
}

static void counts_carry_past_32_bits(void)
{
	reset_image();
	image.buckets.at[0] = (struct raw_bucket){key_of(0, 0), .allocated = 5};
	image.buckets.at[1] = (struct raw_bucket){key_of(0, RAW_TRAIT_CARRY), .allocated = 3};
	image.buckets.at[2] = (struct raw_bucket){key_of(1, RAW_TRAIT_CARRY), .allocated = -1U};
	g_assert_cmpuint(only_bucket().blocks[VIEW_TOTAL], ==, (UINT64_C(2) << 32) + 5);
}

static void a_racing_free_is_no_negative_block(void)
{
	reset_image();
	image.buckets.at[0] = (struct raw_bucket){key_of(0, 0), .allocated = 1, .live = -1U};
	struct bucket bucket = only_bucket();
	g_assert_cmpuint(bucket_amount(&bucket, VIEW_EXIT).usable_bytes, ==, 0);
}

static void merged_sizes_keep_their_range_and_bytes(void)
{
	reset_image();
	struct raw_key key = {ID(image.nodes.at[0]), raw_range_of(1000), RAW_TRAIT_RANGED};
	image.wide.at[0] = (struct raw_wide_bucket){
	        {key, .allocated = 2},
	        {{.allocated = 2010}, {.allocated = 2032}, {.allocated = 2016}}};
	struct bucket bucket = only_bucket();
	g_assert_cmpuint(bucket.min_requested, ==, 993);
	g_assert_cmpuint(bucket.max_requested, ==, 1024);
	g_assert_cmpuint(bucket_amount(&bucket, VIEW_TOTAL).requested_bytes, ==, 2010);
}

static void samples_scale_by_their_own_size(void)
{
	reset_image();
	image.header.sample_bytes = 2000;
	image.buckets.at[0] = (struct raw_bucket){key_of(0, 0), .allocated = 10};
	// 10 / (1 - exp(-20 / 2000))
	g_assert_cmpuint(only_bucket().blocks[VIEW_TOTAL], ==, 1005);
}

static void a_stop_is_a_loss(void)
{
	reset_image();
	image.header.flags |= RAW_LOST_DISK | RAW_UNTOUCHED_FORK;
	g_autoptr(Profile) profile = read_image(NULL);
	g_assert_cmpuint(profile->processes->len, ==, 0);
	g_assert_cmpuint(profile->losses->len, ==, 1);
}

static void impossible_records_are_refused(void)
{
	reset_image();
	image.buckets.at[0] = (struct raw_bucket){key_of(0, 0), .allocated = 1};
	image.nodes.at[0].parent = ID(image.nodes.at[0]);
	assert_refused("a stack does not end");
	image.nodes.at[0] = (struct raw_node){RAW_ROOT_CUT, ID(image.nodes.at[1])};
	assert_refused("no frame");
	image.buckets.at[0].key = key_of(1, 5);
	assert_refused("no class");
	image.buckets.at[0] =
	        (struct raw_bucket){key_of(1, RAW_TRAIT_CARRY), .allocated = INT32_MAX};
	assert_refused("cannot be true");
	image.buckets.header.used_bytes = RAW_CHUNK_BYTES + 1;
	assert_refused("chunk");
}

static void unknown_chunks_and_notes_are_skipped(void)
{
	reset_image();
	image.buckets.at[0] = (struct raw_bucket){key_of(0, 0), .allocated = 3};
	memset(image.wide.at, 0xff, sizeof(image.wide.at));
	image.wide.header.kind = 1000;
	g_assert_cmpuint(only_bucket().blocks[VIEW_TOTAL], ==, 3);
	image.wide.header.kind = RAW_CHUNK_NOTES;
	memcpy(image.wide.at, &(struct raw_note){1000, sizeof(image.wide.at)},
	       sizeof(struct raw_note));
	g_assert_cmpuint(only_bucket().blocks[VIEW_TOTAL], ==, 3);
}

static void unknown_sections_are_skipped(void)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(
	        g_test_get_filename(G_TEST_DIST, "captures", "finished-1.slack", NULL), false,
	        NULL);
	int descriptor = memfd_create("finished", 0);
	gssize bytes = (gssize)g_mapped_file_get_length(file);
	g_assert_cmpint(write(descriptor, g_mapped_file_get_contents(file), bytes), ==, bytes);
	g_autoptr(GByteArray) content = g_bytes_unref_to_array(finished_unpack(descriptor, NULL));
	close(descriptor);
	g_byte_array_append(content, (const uint8_t *)"NEXT\3\0\0\0abc", 11);
	g_autoptr(Profile) profile = finished_decode(content->data, content->len, NULL);
	g_assert_cmpuint(profile->processes->len, ==, 1);
	g_assert_null(finished_decode(content->data, content->len - 1, NULL));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/raw/threads add up", threads_add_up);
	g_test_add_func("/raw/counts carry past 32 bits", counts_carry_past_32_bits);
	g_test_add_func("/raw/a racing free is no negative block",
	                a_racing_free_is_no_negative_block);
	g_test_add_func("/raw/merged sizes keep their range and bytes",
	                merged_sizes_keep_their_range_and_bytes);
	g_test_add_func("/raw/samples scale by their own size", samples_scale_by_their_own_size);
	g_test_add_func("/raw/a stop is a loss", a_stop_is_a_loss);
	g_test_add_func("/raw/impossible records are refused", impossible_records_are_refused);
	g_test_add_func("/raw/unknown chunks and notes are skipped",
	                unknown_chunks_and_notes_are_skipped);
	g_test_add_func("/finished/unknown sections are skipped", unknown_sections_are_skipped);
	return g_test_run();
}
