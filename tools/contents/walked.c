#include "contents/walked.h"

#include "base/failure.h"
#include "base/number_text.h"
#include "base/progress.h"
#include "contents/allocator_name.h"
#include "contents/block_classes.h"
#include "contents/block_spread.h"
#include "contents/contents.h"
#include "contents/kind_groups.h"
#include "contents/sample_groups.h"
#include "heap/reading.h"
#include "process/loaded.h"

#define OLDEST_GLIBC "2.32"

struct walked {
	struct resolver *resolver;
	struct profile *profile;
	struct process *process;
	struct heap *heap;
	guint sampled_buckets; // those that the agent made
	bool is_sampled;
};

void walked_prepare(struct resolver *resolver, struct profile *profile, const struct memory *memory)
{
	guint first = profile->modules->len;
	loaded_add_modules(profile, memory);
	for (guint i = first; i < profile->modules->len; i++) {
		struct module *module = profile->modules->pdata[i];
		progress_step("reading symbols", i, profile->modules->len);
		if (binary_path_is_system_library(module->path))
			continue;
		const struct binary *binary = resolver_binary(resolver, profile, module);
		module->symbols = binary->quality;
		module->warning = profile_intern(profile, binary->search.warning);
	}
}

static bool has_running_thread(const struct memory *memory)
{
	for (guint i = 0; i < memory->threads->len; i++)
		if (!g_array_index(memory->threads, struct thread_state, i).stack_pointer)
			return true;
	return false;
}

// An allocator that has replaced glibc's leaves that heap empty, or nearly: libc's own functions
// may still use it.
static void name_allocator(struct walked *walked, const struct memory *memory,
                           const struct glibc_walk *walk, const char *glibc_version)
{
	struct profile *profile = walked->profile;
	struct process *process = walked->process;
	const char *other = allocator_name_other(walked->resolver, profile, memory);
	bool uses_glibc = walked->heap->block_count || (!other && glibc_version);
	process->allocator = profile_intern(profile, uses_glibc ? "glibc" : other ?: "unknown");
	process->allocator_version = profile_intern(profile, uses_glibc ? glibc_version ?: "" : "");
	process->flags |= uses_glibc ? RAW_GLIBC_HEADERS : 0;
	walked->heap->lacks_blocks |= !uses_glibc;
	if (other || !uses_glibc)
		profile_add_loss(profile,
		                 "%s %s %s, whose blocks cannot be listed without the agent; start "
		                 "it with heapslack run",
		                 process->program, uses_glibc ? "also has" : "allocates with",
		                 other ?: "an unknown allocator");
	g_autofree char *missed = bytes_text((int64_t)walk->missed_bytes);
	if (walk->missed_bytes)
		profile_add_loss(profile, "%s of the heap %s", missed,
		                 walk->is_still ? "is not as glibc's own totals say"
		                                : "changed as it was read, and may be miscounted; "
		                                  "--stop gives an exact picture");
}

static bool list_blocks(struct walked *walked, struct block_kinds *kinds, struct memory *memory,
                        bool is_still, GError **error)
{
	g_autofree char *version = allocator_glibc_version(memory);
	if (version && strverscmp(version, OLDEST_GLIBC) < 0)
		return fail(error,
		            "it has glibc %s, and only " OLDEST_GLIBC " or later can be read",
		            version);
	struct block_classes *classes = block_classes_new(kinds, memory);
	struct glibc_walk walk = {
	        .marker = block_classes_mark, .marker_data = classes, .is_still = is_still};
	g_autoptr(GError) fault = NULL;
	bool is_listed = glibc_list_blocks(&walk, memory, walked->heap, &fault);
	block_classes_finish(classes);
	if (!is_listed)
		return fail(error, "its heap is damaged, or not laid out as glibc's: %s",
		            fault->message);
	walked->heap->moved |= !is_still && (walk.unsettled_lists || walk.missed_bytes);
	if (!walked->is_sampled)
		name_allocator(walked, memory, &walk, version);
	return true;
}

// The first reading finds the pointers, which give the kinds. The second sums up each kind.
static bool read_blocks(struct walked *walked, struct block_kinds *kinds, struct memory *memory,
                        struct walk_terms terms, GError **error)
{
	g_autoptr(GArray) own_ranges =
	        terms.own_ranges ? g_array_ref(terms.own_ranges) : address_ranges_new();
	walked->heap->moved = !terms.is_still && has_running_thread(memory);
	progress_step("walking the heap", 0, 0);
	if (!list_blocks(walked, kinds, memory, terms.is_still, error))
		return false;
	g_autoptr(Heap) linked = walked->heap;
	for (guint i = 0; i < linked->groups->len; i++)
		heap_group(linked, i)->header_bytes =
		        block_kind(kinds, heap_group(linked, i)->source)->header_bytes;
	progress_step("following pointers", 0, 0);
	heap_read_links(linked, memory, own_ranges);
	g_autofree uint32_t *kinds_of = block_spread_kinds(kinds, linked, memory->page_bytes);
	struct heap *heap = walked->heap =
	        kind_groups_make(kinds, kinds_of, linked, walked->process, memory->page_bytes);
	if (terms.samples)
		sample_groups_split(heap, linked, terms.samples, walked->process);
	g_clear_pointer(&linked, heap_free);
	g_clear_pointer(&kinds_of, g_free);
	heap->allocator = walked->process->allocator;
	heap->keeps_examples = terms.keeps_examples;
	progress_step("reading the blocks", 0, 0);
	heap_read(heap, memory, own_ranges, NO_DEADLINE);
	return true;
}

struct walked *walked_read(struct resolver *resolver, struct profile *profile,
                           struct process *process, struct memory *memory, struct walk_terms terms,
                           GError **error)
{
	struct walked walked = {resolver,
	                        profile,
	                        process,
	                        heap_new(),
	                        process->buckets->len,
	                        terms.samples != NULL};
	g_autoptr(GArray) all =
	        g_array_set_size(g_array_new(false, true, sizeof(struct block_kind)), 1);
	struct block_kinds kinds = {profile, globals_new(resolver, profile, memory->mappings), all};
	bool is_read = read_blocks(&walked, &kinds, memory, terms, error);
	globals_free(kinds.globals);
	if (!is_read)
		heap_free(walked.heap);
	return is_read ? g_memdup2(&walked, sizeof(walked)) : NULL;
}

void walked_finish(struct walked *walked, bool has_moved)
{
	struct process *process = walked->process;
	g_auto(WordMap) buckets = {0};
	for (guint i = 0; i < process->buckets->len; i++)
		word_map_intern(&buckets, i, i + UINT64_C(1));
	walked->heap->moved |= has_moved;
	progress_step("looking inside the blocks", 0, 0);
	contents_join(walked->resolver, walked->profile, process, VIEW_EXIT, walked->heap,
	              &buckets);
	if (walked->is_sampled)
		g_array_set_size(process->buckets, walked->sampled_buckets);
	heap_free(walked->heap);
	g_free(walked);
}
