#include "common/allocator_model.h"

#include <stddef.h>
#include <strings.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define SMALL_PAGE (4 * KIB)
#define APPLE_PAGE (16 * KIB)
#define MALLOC_ALIGNMENT 16
#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint64_t at_least(uint64_t value, uint64_t minimum)
{
	return value > minimum ? value : minimum;
}

// Rounds up to a power of two, and nothing up to one unit.
static uint64_t whole_units(uint64_t value, uint64_t unit)
{
	return (at_least(value, 1) + unit - 1) & -unit;
}

// Steps of 16 up to 128, then four classes to each doubling.
static uint64_t quarter_class(uint64_t requested)
{
	if (requested <= 128)
		return whole_units(requested, 16);
	return whole_units(requested, UINT64_C(1) << (61 - __builtin_clzll(requested - 1)));
}

// The last class must hold the bytes.
static uint64_t first_class(const uint32_t *classes, size_t count, uint64_t bytes)
{
	size_t low = 0;
	size_t high = count - 1;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (classes[middle] < bytes)
			low = middle + 1;
		else
			high = middle;
	}
	return classes[low];
}

// An allocator with headers needs spare room to move a block to a stricter alignment.
static uint64_t alignment_room(uint64_t alignment)
{
	return alignment > MALLOC_ALIGNMENT ? alignment - MALLOC_ALIGNMENT : 0;
}

// One without headers picks a class that is a multiple of the alignment.
static uint64_t aligned_request(uint64_t requested, uint64_t alignment)
{
	return whole_units(requested, at_least(alignment, 1));
}

static struct block_cost block_of(uint64_t footprint, uint64_t overhead)
{
	return (struct block_cost){footprint - overhead, overhead};
}

// Room taken for alignment goes back to the heap.
static struct block_cost glibc_cost(const struct allocator_model *model, uint64_t requested,
                                    uint64_t alignment)
{
	uint64_t chunk = at_least(whole_units(requested + 8, 16), 32);
	if (chunk < model->large_bytes)
		return block_of(chunk, 8);
	return block_of(whole_units(chunk + 8 + alignment_room(alignment), model->page_bytes), 16);
}

static struct block_cost jemalloc_cost(const struct allocator_model *model, uint64_t requested,
                                       uint64_t alignment)
{
	uint64_t bytes = aligned_request(
	        requested, alignment < model->page_bytes ? alignment : model->page_bytes);
	if (alignment > model->page_bytes)
		bytes = at_least(bytes,
		                 4 * model->page_bytes); // the smallest block with pages of its own
	if (!model->coarse && bytes > 8 * model->page_bytes)
		return block_of(whole_units(bytes, model->page_bytes), 0);
	return block_of(bytes <= 8 ? 8 : quarter_class(bytes), 0);
}

static struct block_cost tcmalloc_cost(const struct allocator_model *model, uint64_t requested,
                                       uint64_t alignment)
{
	static const uint32_t classes[] = {
	        576,   640,   704,   768,   896,   1024,  1152,  1280,  1408,  1536,  1792,  2048,
	        2304,  2560,  2816,  3072,  3328,  4096,  4608,  5120,  6144,  6656,  8192,  9216,
	        10240, 12288, 13312, 16384, 20480, 24576, 26624, 32768, 40960, 49152, 57344, 65536,
	};
	(void)model;
	uint64_t bytes = aligned_request(requested, alignment < 8 * KIB ? alignment : 8 * KIB);
	if (bytes <= 8)
		return block_of(8, 0);
	if (bytes <= 512)
		return block_of(whole_units(bytes, bytes <= 256 ? 16 : 32), 0);
	if (bytes <= 64 * KIB)
		return block_of(first_class(classes, COUNT(classes), bytes), 0);
	return block_of(whole_units(bytes, 8 * KIB), 0);
}

static uint64_t mimalloc_class(const struct allocator_model *model, uint64_t bytes)
{
	if (bytes <= 8)
		return 8;
	if (bytes <= model->large_bytes)
		return quarter_class(bytes);
	if (bytes <= 512 * KIB)
		return whole_units(bytes, model->coarse ? 64 * KIB : model->page_bytes);
	if (bytes <= 8 * MIB)
		return whole_units(bytes, model->coarse      ? 512 * KIB
		                          : bytes <= 2 * MIB ? 64 * KIB
		                                             : 256 * KIB);
	return whole_units(bytes, bytes <= 32 * MIB ? MIB : 4 * MIB);
}

// Only small multiples of the alignment are aligned by their class; others are padded.
static struct block_cost mimalloc_cost(const struct allocator_model *model, uint64_t requested,
                                       uint64_t alignment)
{
	if (alignment > 8 &&
	    (requested > 128 * KIB || requested < alignment || requested % alignment != 0))
		requested += alignment - 1;
	return block_of(mimalloc_class(model, requested), 0);
}

static struct block_cost musl_cost(const struct allocator_model *model, uint64_t requested,
                                   uint64_t alignment)
{
	static const uint32_t slots[] = {
	        16,    32,    48,    64,    80,    96,    112,    128,    144,   160,
	        192,   240,   288,   320,   400,   496,   576,    672,    800,   1008,
	        1152,  1344,  1632,  2032,  2336,  2720,  3264,   4080,   4672,  5440,
	        6544,  8176,  9344,  10912, 13088, 16368, 18704,  21824,  26192, 32752,
	        37440, 43680, 52416, 65520, 74880, 87360, 104832, 131056,
	};
	uint64_t bytes = requested + alignment_room(alignment);
	if (bytes >= 131052)
		return block_of(whole_units(bytes + 20, model->page_bytes), 20);
	return block_of(first_class(slots, COUNT(slots), bytes + 4), 4);
}

static struct block_cost scudo_mapped_cost(const struct allocator_model *model, uint64_t bytes)
{
	return block_of(whole_units(bytes + SCUDO_MAPPED_HEADER_BYTES, model->page_bytes),
	                SCUDO_MAPPED_HEADER_BYTES);
}

static struct block_cost scudo_cost(const struct allocator_model *model, uint64_t requested,
                                    uint64_t alignment)
{
	static const uint32_t classes[] = {
	        32,   48,   64,    80,    96,    112,   144,   176,   192,   224,   288,
	        352,  448,  592,   800,   1104,  1648,  2096,  2576,  3120,  4112,  4624,
	        7120, 8720, 11664, 14224, 16400, 18448, 23056, 29456, 33296, 65552,
	};
	uint64_t bytes = whole_units(requested, 16) + alignment_room(alignment);
	if (bytes > 64 * KIB)
		return scudo_mapped_cost(model, bytes);
	return block_of(first_class(classes, COUNT(classes), bytes + SCUDO_HEADER_BYTES),
	                SCUDO_HEADER_BYTES);
}

static struct block_cost scudo_linux_cost(const struct allocator_model *model, uint64_t requested,
                                          uint64_t alignment)
{
	uint64_t bytes = whole_units(requested, 16) + alignment_room(alignment);
	uint64_t slot = bytes + SCUDO_HEADER_BYTES;
	if (slot > 128 * KIB)
		return scudo_mapped_cost(model, bytes);
	return block_of(slot <= 256 ? whole_units(slot, 32) : quarter_class(slot),
	                SCUDO_HEADER_BYTES);
}

static struct block_cost magazine_cost(uint64_t requested, uint64_t small_limit,
                                       uint64_t medium_limit)
{
	if (requested <= 1008)
		return block_of(whole_units(requested, 16), 0);
	if (requested <= small_limit)
		return block_of(whole_units(requested, 512), 0);
	return block_of(whole_units(requested, requested <= medium_limit ? 32 * KIB : APPLE_PAGE),
	                0);
}

// The magazine zones hand back what they take for alignment.
static struct block_cost apple_macos_cost(const struct allocator_model *model, uint64_t requested,
                                          uint64_t alignment)
{
	(void)model, (void)alignment;
	return magazine_cost(requested, 32 * KIB, 8 * MIB);
}

static struct block_cost apple_ios_cost(const struct allocator_model *model, uint64_t requested,
                                        uint64_t alignment)
{
	(void)model, (void)alignment;
	return magazine_cost(requested, 15 * KIB, 0);
}

static struct block_cost apple_xzone_cost(const struct allocator_model *model, uint64_t requested,
                                          uint64_t alignment)
{
	(void)model;
	uint64_t bytes =
	        aligned_request(requested, alignment < APPLE_PAGE ? alignment : APPLE_PAGE);
	return block_of(bytes <= 32 * KIB ? quarter_class(bytes) : whole_units(bytes, APPLE_PAGE),
	                0);
}

// clang-format off
#define MODELS(page) \
	{"glibc", "glibc 2.36", false, glibc_cost, page, .large_bytes = 128 * KIB}, \
	{"jemalloc", "jemalloc 5.3", false, jemalloc_cost, page, .coarse = true}, \
	{"tcmalloc", "gperftools 2.10", false, tcmalloc_cost, .page_bytes = page}, \
	{"mimalloc", "mimalloc 2.0.9", false, mimalloc_cost, page, 128 * KIB, .coarse = true}, \
	{"musl", "musl 1.2.3 mallocng", false, musl_cost, .page_bytes = page}, \
	{"scudo", "LLVM 14 Scudo, Android classes", false, scudo_cost, .page_bytes = page}, \
	{"apple-macos", "libmalloc 792 magazines, arm64 Mac", true, apple_macos_cost, .page_bytes = APPLE_PAGE}, \
	{"apple-ios", "libmalloc 792 magazines, iOS", true, apple_ios_cost, .page_bytes = APPLE_PAGE}, \
	{"apple-xzone", "libmalloc 792 xzone", true, apple_xzone_cost, .page_bytes = APPLE_PAGE}

// Of one allocator, a version comes before those that have its classes and more.
#define VERSIONS(page) \
	{"glibc", "glibc", false, glibc_cost, page, .large_bytes = 128 * KIB}, \
	{"glibc", "glibc, threshold raised", false, glibc_cost, page, .large_bytes = UINT64_MAX}, \
	{"jemalloc", "jemalloc 5.3.0", false, jemalloc_cost, page, .coarse = true}, \
	{"jemalloc", "jemalloc 5.3.1", false, jemalloc_cost, .page_bytes = page}, \
	{"tcmalloc", "gperftools 2.10", false, tcmalloc_cost, .page_bytes = page}, \
	{"mimalloc", "mimalloc 2.0", false, mimalloc_cost, page, 128 * KIB, .coarse = true}, \
	{"mimalloc", "mimalloc 3.4", false, mimalloc_cost, page, .large_bytes = 512 * KIB}, \
	{"mimalloc", "mimalloc 2.1", false, mimalloc_cost, page, .large_bytes = 128 * KIB}, \
	{"mimalloc", "mimalloc 2.4", false, mimalloc_cost, page, .large_bytes = 64 * KIB}, \
	{"scudo", "Scudo, Linux classes", false, scudo_linux_cost, .page_bytes = page}
// clang-format on

const struct allocator_model allocator_models[ALLOCATOR_MODEL_COUNT] = {MODELS(SMALL_PAGE)};
static const struct allocator_model large_page_models[][ALLOCATOR_MODEL_COUNT] = {
        {MODELS(16 * KIB)}, {MODELS(64 * KIB)}};
static const struct allocator_model versions[][ALLOCATOR_VERSION_COUNT] = {
        {VERSIONS(SMALL_PAGE)}, {VERSIONS(16 * KIB)}, {VERSIONS(64 * KIB)}};

// Linux has these three sizes on the supported processors.
static size_t page_index(uint64_t page_bytes)
{
	return (page_bytes > SMALL_PAGE) + (page_bytes > 16 * KIB);
}

const struct allocator_model *allocator_model_for_pages(const struct allocator_model *model,
                                                        uint64_t page_bytes)
{
	return model && page_index(page_bytes)
	               ? &large_page_models[page_index(page_bytes) - 1][model - allocator_models]
	               : model;
}

const struct allocator_model *allocator_versions(uint64_t page_bytes)
{
	return versions[page_index(page_bytes)];
}

const struct allocator_model *allocator_version_find(const char *name, uint64_t page_bytes)
{
	for (size_t i = 0; name && i < ALLOCATOR_VERSION_COUNT; i++)
		if (strcasecmp(allocator_versions(page_bytes)[i].name, name) == 0)
			return &allocator_versions(page_bytes)[i];
	return NULL;
}

const struct allocator_model *allocator_model_find(const char *name)
{
	for (size_t i = 0; name && i < ALLOCATOR_MODEL_COUNT; i++)
		if (strcasecmp(allocator_models[i].name, name) == 0)
			return &allocator_models[i];
	return NULL;
}

struct block_cost allocator_model_cost(const struct allocator_model *model, uint64_t requested,
                                       uint64_t alignment)
{
	if (requested > ALLOCATOR_MODEL_MAX_REQUEST)
		requested = ALLOCATOR_MODEL_MAX_REQUEST;
	return model->cost(model, requested, alignment);
}

uint64_t allocator_model_class_below(const struct allocator_model *model, uint64_t requested,
                                     uint64_t alignment)
{
	uint64_t footprint =
	        block_cost_footprint(allocator_model_cost(model, requested, alignment));
	uint64_t cheaper = 0;
	while (cheaper + 1 < requested) {
		uint64_t middle = cheaper + (requested - cheaper) / 2;
		if (block_cost_footprint(allocator_model_cost(model, middle, alignment)) <
		    footprint)
			cheaper = middle;
		else
			requested = middle;
	}
	return cheaper;
}
