#include "heap/areas.h"

#include "heap/allocator_pages.h"
#include "heap/dead_stacks.h"
#include "heap/thread_arenas.h"
#include "heap/window.h"

#include <elf.h>

#define MAX_SEGMENTS 64

struct survey {
	const struct heap *heap;
	const struct memory *memory;
	const struct block_index *index;
	const struct allocator_pages *allocator;
	GArray *areas;
	struct window window;
};

static bool holds_block(const struct survey *survey, uint64_t start, uint64_t end)
{
	uint32_t block = block_index_next(survey->index, start);
	return block < survey->heap->block_count && survey->heap->starts[block] < end;
}

static enum area_use use_of(struct survey *survey, const struct mapping *mapping,
                            bool has_stack_pointer)
{
	const char *path = mapping->path;
	if (g_str_equal(path, "[heap]"))
		return AREA_ALLOCATOR;
	if (g_str_equal(path, "[stack]"))
		return AREA_STACK;
	if (g_str_equal(path, "[vdso]"))
		return AREA_FILE;
	if (*path && !mapping_is_anonymous(mapping))
		return mapping_is_file(mapping) ? AREA_FILE : AREA_OTHER;
	// glibc's heaps are found later. Its other blocks have mappings to themselves, which the
	// kernel merges with the program's.
	bool has_blocks =
	        !survey->allocator->is_glibc && holds_block(survey, mapping->start, mapping->end);
	if (!has_blocks &&
	    (has_stack_pointer ||
	     stack_find_descriptor(survey->memory, &survey->window, mapping, WORD_BYTES)))
		return AREA_STACK;
	return has_blocks || (survey->allocator->maps_unreserved && mapping->unreserved)
	               ? AREA_ALLOCATOR
	               : AREA_MAPPED;
}

static void add_mappings(struct survey *survey)
{
	const GArray *mappings = survey->memory->mappings, *threads = survey->memory->threads;
	const struct mapping *first = (const void *)mappings->data;
	g_autofree bool *has_stack_pointer = g_new0(bool, mappings->len);
	for (guint i = 0; i < threads->len; i++) {
		uint64_t pointer = g_array_index(threads, struct thread_state, i).stack_pointer;
		const struct mapping *mapping = mappings_find(mappings, pointer);
		// A fiber's stack may be a block.
		if (mapping && block_index_find(survey->index, pointer) == NO_BLOCK)
			has_stack_pointer[mapping - first] = true;
	}
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = first + i;
		if (mapping->is_measured && !mapping->resident_bytes)
			continue;
		struct area area = {mapping->start, mapping->end,
		                    use_of(survey, mapping, has_stack_pointer[i]), mapping};
		g_array_append_val(survey->areas, area);
	}
}

static void add_part(GArray *areas, struct area area, uint64_t start, uint64_t end)
{
	area.start = start;
	area.end = end;
	if (start < end)
		g_array_append_val(areas, area);
}

// Gives the pages of the ranges that use, whatever they had.
static void paint(struct survey *survey, GArray *ranges, enum area_use use)
{
	g_autoptr(GArray) old = survey->areas;
	survey->areas = g_array_new(false, false, sizeof(struct area));
	g_array_sort(ranges, address_range_compare);
	uint64_t page_bytes = survey->memory->page_bytes;
	for (guint i = 0, next = 0; i < old->len; i++) {
		struct area area = g_array_index(old, struct area, i), painted = area;
		painted.use = use;
		for (; next < ranges->len; next++) {
			struct address_range range =
			        g_array_index(ranges, struct address_range, next);
			uint64_t start = CLAMP(range.start & -page_bytes, area.start, area.end);
			uint64_t end =
			        CLAMP((range.end + page_bytes - 1) & -page_bytes, start, area.end);
			add_part(survey->areas, area, area.start, start);
			add_part(survey->areas, painted, start, end);
			area.start = end;
			if (range.end > area.end)
				break;
		}
		add_part(survey->areas, area, area.start, area.end);
	}
}

// Only the file's own headers say where its zeroed data ends: the kernel merges that with the next
// mapping.
static void add_writable_segments(const struct memory *memory, uint64_t base, GArray *ranges)
{
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	if (!memory_read(memory, base, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS ||
	    !memory_read(memory, base + header.e_phoff, segments,
	                 header.e_phnum * sizeof(*segments)))
		return;
	uint64_t bias = base;
	for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
		if (segment->p_type == PT_LOAD && segment->p_offset < memory->page_bytes &&
		    bias == base)
			bias = base - (segment->p_vaddr & -memory->page_bytes);
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
			address_range_add(ranges, bias + segment->p_vaddr,
			                  bias + segment->p_vaddr + segment->p_memsz);
	}
}

static void paint_globals(struct survey *survey)
{
	g_autoptr(GArray) ranges = address_ranges_new();
	const struct mapping *first = NULL; // of a file that has had no writable mapping yet
	const char *path = NULL;
	for (guint i = 0; i < survey->memory->mappings->len; i++) {
		const struct mapping *mapping =
		        &g_array_index(survey->memory->mappings, struct mapping, i);
		if (!mapping_is_file(mapping) || mapping->shared)
			continue;
		if (!mapping->file_offset && (!first || mapping->path != path)) {
			first = mapping;
			path = mapping->path;
		} else if (first && mapping->path == path && mapping->writable) {
			add_writable_segments(survey->memory, first->start, ranges);
			first = NULL;
		}
	}
	paint(survey, ranges, AREA_GLOBALS);
}

static void paint_allocator(struct survey *survey, struct account *account)
{
	g_autoptr(GArray) heaps = address_ranges_new();
	g_autoptr(GArray) tops = address_ranges_new();
	g_autoptr(GArray) tables = address_ranges_new();
	struct thread_arenas arenas = {.heaps = heaps, .tops = tops};
	uint64_t main_bytes = 0;
	for (guint i = 0; i < survey->areas->len; i++) {
		struct area area = g_array_index(survey->areas, struct area, i);
		main_bytes += area.use == AREA_ALLOCATOR ? area.end - area.start : 0;
		if (area.use == AREA_ALLOCATOR && survey->allocator->find_tables)
			survey->allocator->find_tables(survey->index, survey->memory, area.mapping,
			                               tables);
		else if (area.use == AREA_MAPPED && area.mapping->writable && !area.mapping->shared)
			thread_arenas_find(survey->index, survey->memory, area.mapping, &arenas);
	}
	account->thread_arenas = (uint32_t)arenas.sizes.count;
	account->spread_bytes = arenas.bytes + main_bytes - MAX(arenas.largest_bytes, main_bytes);
	word_map_clear(&arenas.sizes);
	paint(survey, survey->heap->allocator_ranges, AREA_ALLOCATOR);
	paint(survey, heaps, AREA_ALLOCATOR);
	paint(survey, tops, AREA_ARENA_TOP);
	paint(survey, tables, AREA_ALLOCATOR_TABLES);
}

// An allocator that is linked into the program maps memory as the program does.
static void paint_program_ranges(struct survey *survey)
{
	g_autoptr(GArray) ranges = address_ranges_new();
	for (guint i = 0; i < survey->heap->program_ranges->len; i++) {
		struct address_range range =
		        g_array_index(survey->heap->program_ranges, struct address_range, i);
		const struct mapping *mapping =
		        mappings_find(survey->memory->mappings, range.start);
		if (mapping &&
		    (mapping_is_anonymous(mapping) || g_str_equal(mapping->path, "[heap]")) &&
		    !holds_block(survey, range.start, range.end))
			g_array_append_val(ranges, range);
	}
	paint(survey, ranges, AREA_MAPPED);
}

GArray *areas_find(struct heap *heap, const struct memory *memory, const struct block_index *index,
                   GArray *own_ranges)
{
	g_autofree struct survey *survey = g_new0(struct survey, 1);
	survey->heap = heap;
	survey->memory = memory;
	survey->index = index;
	survey->allocator = allocator_pages_of(heap->allocator);
	survey->areas = g_array_new(false, false, sizeof(struct area));
	add_mappings(survey);
	paint_allocator(survey, &heap->account);
	paint_globals(survey);
	paint_program_ranges(survey);
	paint(survey, own_ranges, AREA_AGENT);
	return survey->areas;
}
