#include "capture/finished.h"

#include "base/failure.h"
#include "base/progress.h"
#include "capture/bounds.h"
#include "capture/file_bytes.h"

#include <zlib.h>
#include <zstd.h>

// Level 9 makes a capture a seventh smaller, and takes four times as long while the user waits.
#define COMPRESSION_LEVEL 3

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

GPtrArray *finished_subjects(const struct profile *profile, enum section_subject subject,
                             GPtrArray *types, GPtrArray *buckets)
{
	GPtrArray *const lists[] = {
	        [SECTION_OF_MODULE] = profile->modules, [SECTION_OF_TYPE] = types,
	        [SECTION_OF_TYPING] = profile->typings, [SECTION_OF_PROCESS] = profile->processes,
	        [SECTION_OF_BUCKET] = buckets,
	};
	return lists[subject];
}

bool finished_pack(GString *const columns[FINISHED_COLUMNS], FILE *out, GError **error)
{
	finished_lengths lengths;
	size_t bytes = sizeof(lengths);
	for (int i = 0; i < FINISHED_COLUMNS; i++)
		bytes += columns[i]->len;
	if (bytes > LIMIT_BODY_BYTES)
		return fail_too_large(error);
	for (int i = 0; i < FINISHED_SECTIONS; i++)
		lengths[i] = (uint32_t)columns[i]->len;

	g_autoptr(ZSTD_CCtx) zstd = ZSTD_createCCtx();
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setPledgedSrcSize(zstd, bytes);
	size_t capacity = ZSTD_compressBound(bytes) + ZSTD_CStreamOutSize();
	g_autofree uint8_t *packed = g_malloc(capacity);
	ZSTD_outBuffer output = {packed, capacity, 0};
	size_t left = ZSTD_compressStream2(
	        zstd, &output, &(ZSTD_inBuffer){lengths, sizeof(lengths), 0}, ZSTD_e_flush);
	// Each column ends a block, and so gets its own entropy tables.
	for (int i = 0; i < FINISHED_COLUMNS && !left; i++) {
		progress_step("compressing", i, FINISHED_COLUMNS);
		ZSTD_inBuffer input = {columns[i]->str, columns[i]->len, 0};
		left = ZSTD_compressStream2(zstd, &output, &input,
		                            i + 1 < FINISHED_COLUMNS ? ZSTD_e_flush : ZSTD_e_end);
	}
	if (left)
		return fail(error, "cannot compress the capture: %s", ZSTD_getErrorName(left));

	struct finished_header header = {FINISHED_MAGIC, FINISHED_VERSION,
	                                 (uint32_t)crc32_z(0, packed, output.pos), output.pos};
	fwrite(&header, sizeof(header), 1, out);
	fwrite(packed, 1, output.pos, out);
	return true;
}

static bool read_header(int descriptor, struct finished_header *header, GError **error)
{
	if (!file_bytes_read(descriptor, header, sizeof(*header), 0, error))
		return false;
	if (header->version != FINISHED_VERSION)
		return fail_version(error, header->version, FINISHED_VERSION);
	if (header->packed_bytes > LIMIT_BODY_BYTES)
		return fail_damaged(error, "its length is wrong");
	return file_bytes_expect(descriptor, sizeof(*header) + header->packed_bytes, error) &&
	       (!file_bytes_expect(descriptor, sizeof(*header) + header->packed_bytes + 1, NULL) ||
	        fail(error, "bytes follow the capture's end; join captures with heapslack merge"));
}

static GBytes *decompress(const uint8_t *packed, size_t packed_bytes, GError **error)
{
	unsigned long long bytes = ZSTD_getFrameContentSize(packed, packed_bytes);
	g_autofree uint8_t *content = bytes <= LIMIT_BODY_BYTES ? g_try_malloc(bytes) : NULL;
	if (content && ZSTD_decompress(content, bytes, packed, packed_bytes) == bytes)
		return g_bytes_new_take(g_steal_pointer(&content), bytes);
	fail_damaged(error, "it does not decompress");
	return NULL;
}

GBytes *finished_unpack(int descriptor, GError **error)
{
	struct finished_header header;
	if (!read_header(descriptor, &header, error))
		return NULL;
	g_autofree uint8_t *packed = g_malloc(header.packed_bytes);
	if (!file_bytes_read(descriptor, packed, header.packed_bytes, sizeof(header), error))
		return NULL;
	if (crc32_z(0, packed, header.packed_bytes) == header.checksum)
		return decompress(packed, header.packed_bytes, error);
	fail_damaged(error, "its checksum is wrong");
	return NULL;
}
