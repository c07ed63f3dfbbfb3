#include "code/disassembly.h"

#include "base/word_map.h"

// Code is mostly read in order, so neighbours share one look-up and lie together in memory.
#define PAGE_BYTES 64
#define CHUNK_BYTES 65536
#define MAX_KEY_BYTES 7
#define OPENINGS 65536

struct page {
	uint64_t start;
	const struct instruction *at[PAGE_BYTES];
};

struct disassembly {
	const struct architecture *architecture;
	const struct image *image;
	csh capstone;
	cs_insn *scratch;
	struct word_map pages; // by start
	struct page *latest;
	struct word_map precedents; // encoding_key -> a movable instruction
	uint8_t *lengths;           // of the precedents, as a mask for each first two bytes
	GPtrArray *chunks;          // hold the pages and instructions
	size_t chunk_used_bytes;
};

union draft {
	struct instruction instruction;
	char room[sizeof(struct instruction) + MAX_STEPS * sizeof(struct step)];
};

struct disassembly *disassembly_new(const struct architecture *architecture,
                                    const struct image *image)
{
	csh capstone = 0;
	if (cs_open(architecture->capstone_architecture, architecture->capstone_mode, &capstone) !=
	    CS_ERR_OK)
		return NULL;
	cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
	struct disassembly *disassembly = g_new(struct disassembly, 1);
	*disassembly = (struct disassembly){.architecture = architecture,
	                                    .image = image,
	                                    .capstone = capstone,
	                                    .scratch = cs_malloc(capstone),
	                                    .lengths = g_malloc0(OPENINGS),
	                                    .chunks = g_ptr_array_new_with_free_func(g_free),
	                                    .chunk_used_bytes = CHUNK_BYTES};
	return disassembly;
}

void disassembly_free(struct disassembly *disassembly)
{
	cs_free(disassembly->scratch, 1);
	cs_close(&disassembly->capstone);
	word_map_clear(&disassembly->pages);
	word_map_clear(&disassembly->precedents);
	g_ptr_array_unref(disassembly->chunks);
	g_free(disassembly->lengths);
	g_free(disassembly);
}

static void *keep(struct disassembly *disassembly, const void *source, size_t bytes)
{
	GPtrArray *chunks = disassembly->chunks;
	if (disassembly->chunk_used_bytes + bytes > CHUNK_BYTES) {
		g_ptr_array_add(chunks, g_malloc(CHUNK_BYTES));
		disassembly->chunk_used_bytes = 0;
	}
	char *copy = (char *)chunks->pdata[chunks->len - 1] + disassembly->chunk_used_bytes;
	disassembly->chunk_used_bytes += bytes;
	return memcpy(copy, source, bytes);
}

static struct page *find_page(struct disassembly *disassembly, uint64_t start)
{
	struct page *page = (struct page *)word_map_get(&disassembly->pages, start);
	if (!page) {
		page = keep(disassembly, &(struct page){.start = start}, sizeof(*page));
		word_map_intern(&disassembly->pages, start, (uintptr_t)page);
	}
	return page;
}

static struct instruction *keep_instruction(struct disassembly *disassembly,
                                            const struct instruction *source)
{
	return keep(disassembly, source,
	            sizeof(*source) + source->step_count * sizeof(struct step));
}

// A 1, and then the bytes.
static uint64_t encoding_key(const uint8_t *bytes, size_t count)
{
	uint64_t key = 1;
	for (size_t i = 0; i < count; i++)
		key = key << 8 | bytes[i];
	return key;
}

static uint8_t *lengths_after(const struct disassembly *disassembly, const uint8_t *bytes)
{
	return &disassembly->lengths[bytes[0] << 8 | bytes[1]];
}

static void add_precedent(struct disassembly *disassembly, const struct instruction *instruction,
                          const uint8_t *bytes)
{
	if (!instruction->is_movable || instruction->length > MAX_KEY_BYTES)
		return;
	*lengths_after(disassembly, bytes) |= 1U << instruction->length;
	word_map_intern(&disassembly->precedents, encoding_key(bytes, instruction->length),
	                (uintptr_t)instruction);
}

// Capstone is slow, and most instructions occur many times. None is the start of another.
static const struct instruction *copy_precedent(struct disassembly *disassembly, uint64_t address,
                                                const uint8_t *bytes)
{
	for (unsigned lengths = *lengths_after(disassembly, bytes); lengths;
	     lengths &= lengths - 1) {
		uintptr_t found = word_map_get(&disassembly->precedents,
		                               encoding_key(bytes, __builtin_ctz(lengths)));
		if (!found)
			continue;
		struct instruction *copy =
		        keep_instruction(disassembly, (const struct instruction *)found);
		if (copy->target)
			copy->target += address - copy->address;
		copy->address = address;
		return copy;
	}
	return NULL;
}

static const struct instruction *decode(struct disassembly *disassembly, uint64_t address)
{
	size_t available = 0;
	const uint8_t *bytes = image_bytes(disassembly->image, address, &available);
	bool has_key = bytes && available >= MAX_KEY_BYTES;
	const struct instruction *kept =
	        has_key ? copy_precedent(disassembly, address, bytes) : NULL;
	if (kept)
		return kept;
	union draft draft = {.instruction = {.address = address, .length = 1, .flow = FLOW_TRAP}};
	if (bytes && cs_disasm_iter(disassembly->capstone, &(const uint8_t *){bytes}, &available,
	                            &address, disassembly->scratch)) {
		draft.instruction.length = disassembly->scratch->size;
		disassembly->architecture->decode(disassembly->capstone, disassembly->scratch,
		                                  &draft.instruction);
	}
	kept = keep_instruction(disassembly, &draft.instruction);
	if (has_key)
		add_precedent(disassembly, kept, bytes);
	return kept;
}

const struct instruction *disassembly_at(struct disassembly *disassembly, uint64_t address)
{
	uint64_t offset = address % PAGE_BYTES;
	if (!disassembly->latest || disassembly->latest->start != address - offset)
		disassembly->latest = find_page(disassembly, address - offset);
	const struct instruction **known = &disassembly->latest->at[offset];
	return *known ?: (*known = decode(disassembly, address));
}
