// libFuzzer target for both capture formats, and for the reports of whatever they accept.
//
// Random changes would never get past a checksum, and would mostly fall into a raw capture's empty
// space. So an input is a capture file, or one of two unpacked forms that the mutator makes of it:
//
//	'F', then a finished capture's uncompressed content
//	'R', then for each chunk of a raw capture a 16-bit length and that much of its start
#include "advice/advised_table.h"
#include "capture/capture.h"
#include "capture/finished.h"
#include "common/allocator_model.h"
#include "common/raw_format.h"
#include "report/report.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_CHUNKS 64

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static int file_of(const void *data, size_t size)
{
	int descriptor = memfd_create("capture", 0);
	g_assert_cmpint(write(descriptor, data, size), ==, size);
	return descriptor;
}

static int file_of_chunks(const uint8_t *data, size_t size)
{
	int descriptor = file_of("", 0);
	off_t offset = 0;
	for (uint16_t length; size >= sizeof(length) && offset < MAX_CHUNKS * RAW_CHUNK_BYTES;
	     offset += RAW_CHUNK_BYTES) {
		memcpy(&length, data, sizeof(length));
		size_t bytes = MIN(length, size - sizeof(length));
		g_assert_cmpint(pwrite(descriptor, data + sizeof(length), bytes, offset), ==,
		                bytes);
		data += sizeof(length) + bytes;
		size -= sizeof(length) + bytes;
	}
	g_assert_cmpint(ftruncate(descriptor, offset), ==, 0);
	return descriptor;
}

// Twice, for the paths that merge. Names are not looked up: the input would choose the files.
static struct profile *read_file(int descriptor)
{
	struct capture_merger *merger = capture_merger_new(SUM_EARLY);
	bool read = capture_merger_read(merger, descriptor, NULL);
	read = read && capture_merger_read(merger, descriptor, NULL);
	close(descriptor);
	g_autoptr(Profile) profile = capture_merger_finish(merger);
	for (guint i = 0; i < profile->locations->len; i++) {
		struct location *location = &g_array_index(profile->locations, struct location, i);
		if (!location->frame_count)
			location_set_frames(profile, location, &(struct frame){0}, 1);
	}
	return read ? g_steal_pointer(&profile) : NULL;
}

static void report_on(const struct profile *profile, size_t choice)
{
	static report_writer *const writers[] = {report_write_text, report_write_json,
	                                         report_write_csv};
	struct query query = {
	        .by = choice % GROUPING_COUNT,
	        .view = choice / 7 % VIEW_COUNT,
	        .model = choice % 5 ? NULL : &allocator_models[choice / 5 % ALLOCATOR_MODEL_COUNT],
	        .process = choice % 11 ? "all" : NULL,
	        .filter = choice % 13 ? NULL : "a",
	};
	g_autoptr(Table) table = advised_table_build(profile, &query, NULL);
	FILE *out = fopen("/dev/null", "w");
	writers[choice / 17 % G_N_ELEMENTS(writers)](out, &(struct report){.table = table}, NULL);
	fclose(out);
}

static struct profile *write_and_merge(const struct profile *profile)
{
	int descriptor = file_of("", 0);
	FILE *out = fdopen(dup(descriptor), "w");
	g_assert_true(capture_write(profile, out, NULL));
	fclose(out);
	return read_file(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Profile) profile = NULL;
	if (size && *data == 'F')
		profile = finished_decode(data + 1, size - 1, NULL);
	else
		profile = read_file(size && *data == 'R' ? file_of_chunks(data + 1, size - 1)
		                                         : file_of(data, size));
	if (profile) {
		g_autoptr(GBytes) input = g_bytes_new_static(data, size);
		report_on(profile, g_bytes_hash(input));
		profile_free(write_and_merge(profile));
	}
	return 0;
}

static void unpack(const uint8_t *data, size_t size, GByteArray *input)
{
	int descriptor = file_of(data, size);
	g_autoptr(GBytes) content = finished_unpack(descriptor, NULL);
	close(descriptor);
	g_byte_array_append(input, (const uint8_t *)(content ? "F" : "R"), 1);
	if (content) {
		g_byte_array_append(input, g_bytes_get_data(content, NULL),
		                    (guint)g_bytes_get_size(content));
		return;
	}
	for (size_t start = 0; start + RAW_CHUNK_BYTES <= size; start += RAW_CHUNK_BYTES) {
		uint16_t length = RAW_CHUNK_BYTES;
		while (length && !data[start + length - 1])
			length--;
		g_byte_array_append(input, (const uint8_t *)&length, sizeof(length));
		g_byte_array_append(input, data + start, length);
	}
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	if (size && *data == 'H' && seed % 2) {
		g_autoptr(GByteArray) input = g_byte_array_new();
		unpack(data, size, input);
		size = MIN(input->len, max_size);
		memcpy(data, input->data, size);
	}
	// Most changes keep the size, as a shift would spoil every length and id after it.
	return LLVMFuzzerMutate(data, size, seed % 8 > 1 && size ? size : max_size);
}
