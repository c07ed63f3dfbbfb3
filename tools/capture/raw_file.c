#include "capture/raw_file.h"

#include "base/progress.h"
#include "capture/bounds.h"
#include "capture/file_bytes.h"

#include <stddef.h>
#include <string.h>

#define BATCH_BYTES (32 * RAW_CHUNK_BYTES)
#define CHUNK_IDS (RAW_CHUNK_BYTES / RAW_ID_UNIT)
#define HEADER_CHUNKS (RAW_HEADER_BYTES / RAW_CHUNK_BYTES)
#define TERMINATE(field) ((field)[sizeof(field) - 1] = 0)

struct pass {
	struct raw_file *file;
	raw_bucket_visitor *visit; // NULL in the pass that copies
	void *context;
};

struct raw_file *raw_file_open(int descriptor, GError **error)
{
	g_autoptr(RawFile) file = g_new0(struct raw_file, 1);
	struct raw_header *header = &file->header;
	file->descriptor = descriptor;
	file->chunks = g_ptr_array_new_with_free_func(g_free);
	if (!file_bytes_read(descriptor, header, offsetof(struct raw_header, machine), 0, error))
		return NULL;
	if (header->version != RAW_VERSION) {
		fail_version(error, header->version, RAW_VERSION);
		return NULL;
	}
	if (!file_bytes_read(descriptor, header, sizeof(*header), 0, error))
		return NULL;
	TERMINATE(header->allocator);
	TERMINATE(header->allocator_version);
	TERMINATE(header->allocator_path);
	TERMINATE(header->program);
	TERMINATE(header->command);
	TERMINATE(header->origin.file_name);
	if (header->origin.first_chunk > RAW_MAX_BYTES / RAW_CHUNK_BYTES) {
		fail_damaged(error, "its header is wrong");
		return NULL;
	}
	return g_steal_pointer(&file);
}

void raw_file_free(struct raw_file *file)
{
	g_ptr_array_unref(file->chunks);
	g_free(file);
}

static uint32_t first_chunk(const struct raw_file *file)
{
	return MAX(file->header.origin.first_chunk, HEADER_CHUNKS);
}

uint32_t raw_file_chunk_id(const struct raw_file *file, size_t index)
{
	return (uint32_t)(index - HEADER_CHUNKS + first_chunk(file)) * CHUNK_IDS;
}

static bool visit_buckets(const struct pass *pass, const struct raw_chunk *chunk, size_t index,
                          GError **error)
{
	bool wide = chunk->kind == RAW_CHUNK_WIDE_BUCKETS;
	size_t bytes = wide ? sizeof(struct raw_wide_bucket) : sizeof(struct raw_bucket);
	for (size_t at = sizeof(*chunk); at + bytes <= chunk->used_bytes; at += bytes) {
		const struct raw_bucket *bucket = (const void *)((const char *)chunk + at);
		const struct raw_byte_tally *tallies =
		        wide ? ((const struct raw_wide_bucket *)bucket)->bytes : NULL;
		uint32_t id = raw_file_chunk_id(pass->file, index) + (uint32_t)(at / RAW_ID_UNIT);
		if (!pass->visit(pass->context, id, bucket, tallies, error))
			return false;
	}
	return true;
}

static bool take_chunk(const struct pass *pass, const struct raw_chunk *chunk, size_t index,
                       GError **error)
{
	if (chunk->used_bytes > RAW_CHUNK_BYTES)
		return fail_damaged(error, "a chunk's header is wrong");
	if (chunk->kind == RAW_CHUNK_BUCKETS || chunk->kind == RAW_CHUNK_WIDE_BUCKETS)
		return !pass->visit || visit_buckets(pass, chunk, index, error);
	if (pass->visit || chunk->kind == RAW_CHUNK_UNUSED || chunk->kind >= RAW_CHUNK_KINDS ||
	    chunk->used_bytes <= sizeof(*chunk))
		return true;
	struct raw_copy *copy = g_new0(struct raw_copy, 1);
	memcpy(copy->units, chunk, chunk->used_bytes);
	g_ptr_array_set_size(pass->file->chunks, (int)index);
	g_ptr_array_add(pass->file->chunks, copy);
	return true;
}

static bool run_pass(const struct pass *pass, GError **error)
{
	int descriptor = pass->file->descriptor;
	uint64_t used = 0;
	if (!file_bytes_read(descriptor, &used, sizeof(used),
	                     offsetof(struct raw_header, used_bytes), error))
		return false;
	if (used < RAW_HEADER_BYTES || used > RAW_MAX_BYTES || used % RAW_CHUNK_BYTES)
		return fail_damaged(error, "its length is wrong");
	if (!file_bytes_expect(descriptor, used, error))
		return false;
	g_autofree char *batch = g_malloc(MIN(used, BATCH_BYTES));
	for (uint64_t start = RAW_HEADER_BYTES; start < used; start += BATCH_BYTES) {
		size_t bytes = MIN(used - start, BATCH_BYTES);
		progress_step("reading counters", start, used);
		if (!file_bytes_read(descriptor, batch, bytes, start, error))
			return false;
		for (size_t at = 0; at < bytes; at += RAW_CHUNK_BYTES)
			if (!take_chunk(pass, (void *)(batch + at), (start + at) / RAW_CHUNK_BYTES,
			                error))
				return false;
	}
	return true;
}

bool raw_file_visit(struct raw_file *file, raw_bucket_visitor *visit, void *context, GError **error)
{
	return run_pass(&(struct pass){file, visit, context}, error);
}

bool raw_file_load(struct raw_file *file, raw_bucket_visitor *visit, void *context, GError **error)
{
	return raw_file_visit(file, visit, context, error) &&
	       run_pass(&(struct pass){file, NULL, NULL}, error);
}

const void *raw_file_record(const struct raw_file *file, uint32_t id, enum raw_chunk_kind kind,
                            size_t bytes, uint32_t **resolved)
{
	while (file && id / CHUNK_IDS < first_chunk(file))
		file = file->origin;
	if (!file)
		return NULL;
	size_t index = id / CHUNK_IDS - first_chunk(file) + HEADER_CHUNKS;
	size_t unit = id % CHUNK_IDS;
	size_t at = unit * RAW_ID_UNIT;
	struct raw_copy *copy = index < file->chunks->len ? file->chunks->pdata[index] : NULL;
	if (!copy || copy->header.kind != kind || at < sizeof(struct raw_chunk) ||
	    at + bytes > copy->header.used_bytes || (at - sizeof(struct raw_chunk)) % bytes)
		return NULL;
	*resolved = &copy->resolved[unit];
	return &copy->units[unit];
}
