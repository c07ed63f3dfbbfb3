#include "heap/agent_heap.h"

#include "base/failure.h"
#include "base/order.h"
#include "common/shadow_format.h"
#include "heap/account.h"
#include "heap/reading.h"
#include "heap/shadow_blocks.h"
#include "process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_REGIONS 4096
#define MAX_RANGES (1 << 24)

static bool peek(uint32_t pid, uint64_t address, void *buffer, size_t bytes)
{
	return memory_peek(pid, address, buffer, bytes) == bytes;
}

bool agent_identity_read(const char *raw_path, struct agent_identity *identity)
{
	struct raw_header header;
	size_t bytes = offsetof(struct raw_header, allocator);
	int descriptor = open(raw_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool is_read = read(descriptor, &header, bytes) == (ssize_t)bytes &&
	               memcmp(header.magic, RAW_MAGIC, sizeof(RAW_MAGIC)) == 0;
	close(descriptor);
	if (is_read)
		*identity =
		        (struct agent_identity){header.pid, header.start_unix_ns, header.directory};
	return is_read && header.directory;
}

bool agent_find(struct agent_identity identity, struct agent *agent, GError **error)
{
	agent->pid = identity.pid;
	uint64_t header_address = 0;
	// Only the header's first fields are needed.
	g_autofree struct raw_header *header = g_new0(struct raw_header, 1);
	errno = 0;
	bool found =
	        peek(identity.pid, identity.directory, &agent->directory,
	             sizeof(agent->directory)) &&
	        agent->directory.version == READER_PROTOCOL_VERSION &&
	        agent->directory.plane_mask <= CELL_WORD_MASK &&
	        peek(identity.pid, agent->directory.header, &header_address,
	             sizeof(header_address)) &&
	        peek(identity.pid, header_address, header, offsetof(struct raw_header, program)) &&
	        header->start_unix_ns == identity.start_unix_ns;
	agent->flags = header->flags;
	agent->allocator = g_intern_string(header->allocator);
	agent->header_address = header_address;
	agent->sample_bytes = header->sample_bytes;
	agent->maps_only_heap = g_regex_match_simple("(^|/)lib(je|tc|mi)malloc[^/]*$",
	                                             header->allocator_path, G_REGEX_RAW, 0);
	if (!found && errno != EFAULT && errno != ESRCH && errno)
		return memory_fail(identity.pid, errno, error);
	return found || fail(error, "it has ended, or has the agent of another release");
}

bool agent_find_in_namespaces(struct agent_identity identity, struct agent *agent, GError **error)
{
	g_autoptr(GError) cause = NULL;
	if (agent_find(identity, agent, &cause))
		return true;
	g_autoptr(GArray) pids = proc_known_inside_as(identity.pid);
	for (guint i = 0; i < pids->len; i++) {
		identity.pid = g_array_index(pids, uint32_t, i);
		g_clear_error(&cause);
		if (agent_find(identity, agent, &cause))
			return true;
	}
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

uint64_t agent_footprint(const struct agent *agent)
{
	int64_t parts[2] = {0};
	peek(agent->pid, agent->directory.totals, parts, sizeof(parts));
	return MIN((uint64_t)MAX((int64_t)((uint64_t)parts[0] + (uint64_t)parts[1]), 0),
	           HEAP_ADDRESS_LIMIT);
}

uint64_t agent_least_read_bytes(const struct agent *agent)
{
	uint64_t bytes = 0;
	if (agent->flags & RAW_FORKED)
		peek(agent->pid, agent->directory.least_read_bytes, &bytes, sizeof(bytes));
	return agent->flags & RAW_UNTOUCHED_FORK ? UINT64_MAX : bytes;
}

static int compare_starts(const void *left, const void *right)
{
	return ORDER(((const struct agent_range *)left)->start,
	             ((const struct agent_range *)right)->start);
}

GArray *agent_mapped_ranges(const struct agent *agent, const struct memory *memory)
{
	struct agent_ranges list = {0};
	GArray *array = g_array_new(false, false, sizeof(struct agent_range));
	if (!memory_read(memory, agent->directory.ranges, &list, sizeof(list)) || !list.count ||
	    list.count > MAX_RANGES)
		return array;
	struct agent_range *ranges = (void *)g_array_set_size(array, (guint)list.count)->data;
	if (!memory_read(memory, list.items, ranges, list.count * sizeof(*ranges)))
		return g_array_set_size(array, 0);
	g_array_sort(array, compare_starts);
	guint kept = 0;
	// Ranges may overlap if the program changed them meanwhile.
	for (guint i = 0; i < array->len; i++)
		if (ranges[i].start < ranges[i].end &&
		    (!kept || ranges[kept - 1].end <= ranges[i].start))
			ranges[kept++] = ranges[i];
	return g_array_set_size(array, kept);
}

static void list_ranges(const struct agent *agent, const struct memory *memory, struct heap *heap)
{
	g_autoptr(GArray) ranges = agent_mapped_ranges(agent, memory);
	for (guint i = 0; i < ranges->len; i++) {
		struct agent_range range = g_array_index(ranges, struct agent_range, i);
		bool is_allocators = range.node == RANGE_OF_ALLOCATOR;
		if (!is_allocators || agent->maps_only_heap)
			address_range_add(is_allocators ? heap->allocator_ranges
			                                : heap->program_ranges,
			                  range.start, range.end);
	}
}

void agent_list_blocks(const struct agent *agent, const struct memory *memory, struct heap *heap,
                       gint64 deadline)
{
	uint32_t losses = RAW_LOST_DISK | RAW_LOST_MEMORY | RAW_LOST_FILE_SIZE | RAW_LOST_SANDBOX;
	heap->allocator = agent->allocator;
	heap->lacks_blocks |= agent->sample_bytes || agent->flags & losses;
	heap_expect(heap, agent->sample_bytes ? 0 : agent_footprint(agent));
	shadow_list_blocks(&agent->directory, agent->flags & RAW_GLIBC_HEADERS, memory, heap,
	                   deadline);
	list_ranges(agent, memory, heap);
}

// Beside the process's capture lie the doorbell, and the captures that it inherited by a fork.
static void add_captures(const struct agent *agent, const struct memory *memory, GArray *ranges)
{
	const struct mapping *own = mappings_find(memory->mappings, agent->header_address);
	if (!own || !own->shared || !mapping_is_file(own))
		return;
	size_t folder_length = (size_t)(strrchr(own->path, '/') + 1 - own->path);
	for (guint i = 0; i < memory->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		struct agent_identity identity;
		if (mapping->shared && strncmp(mapping->path, own->path, folder_length) == 0 &&
		    (mapping->path == own->path ||
		     g_str_has_prefix(mapping->path + folder_length, DOORBELL_NAME) ||
		     agent_identity_read(mapping->path, &identity)))
			address_range_add(ranges, mapping->start, mapping->end);
	}
}

GArray *agent_own_ranges(const struct agent *agent, const struct memory *memory)
{
	GArray *ranges = address_ranges_new();
	for (int i = 0; i < AGENT_LIBRARIES; i++)
		address_range_add(ranges, agent->directory.libraries[i][0],
		                  agent->directory.libraries[i][1]);
	add_captures(agent, memory, ranges);
	struct agent_region region = {0};
	memory_read(memory, agent->directory.regions, &region.previous, sizeof(region.previous));
	for (uint64_t address; (address = region.previous) && ranges->len < MAX_REGIONS &&
	                       memory_read(memory, address, &region, sizeof(region));)
		address_range_add(ranges, address, address + MIN(region.bytes, ~address));
	return ranges;
}

static uint64_t drift_since(const struct agent *agent, uint64_t footprint)
{
	uint64_t now = agent_footprint(agent);
	return MAX(now, footprint) - MIN(now, footprint);
}

bool agent_read_account(const struct agent *agent, struct reading_terms terms,
                        struct account *account)
{
	uint64_t footprint = agent_footprint(agent);
	g_autoptr(Memory) memory = memory_of_process(agent->pid, NULL);
	if (!memory)
		return false;
	memory_give_way(memory, terms.paused_pid);
	g_autoptr(Heap) heap = heap_new();
	heap->sizes_only = true;
	agent_list_blocks(agent, memory, heap, terms.deadline);
	g_autoptr(GArray) own_ranges = agent_own_ranges(agent, memory);
	struct block_index index = block_index_new(heap);
	account_take(heap, memory, &index, own_ranges, terms.deadline);
	block_index_clear(&index);
	*account = heap->account;
	account->drift_bytes = drift_since(agent, footprint);
	// A process that has ended meanwhile seems to have had fewer pages.
	return account_rss_bytes(account) &&
	       memory_read(memory, agent->header_address, &footprint, 1) && !memory->is_lost;
}

static void *list_mappings(void *memory)
{
	memory_list_mappings(memory, true);
	return NULL;
}

struct heap *agent_read_heap(const struct agent *agent, struct reading_terms terms, GError **error)
{
	const struct reading_request *pause = terms.pause;
	gint64 start = g_get_monotonic_time();
	g_autoptr(Memory) memory = memory_open(agent->pid, error);
	// The blocks can be listed without the mappings, and so meanwhile.
	g_autoptr(Memory) bare = memory ? memory_open(agent->pid, error) : NULL;
	if (!bare)
		return NULL;
	memory_give_way(memory, terms.paused_pid);
	memory_give_way(bare, terms.paused_pid);
	GThread *lister = g_thread_new("mappings", list_mappings, memory);
	struct heap *heap = heap_new();
	heap->keeps_examples = terms.keeps_examples;
	heap->copy = terms.copy ? g_steal_pointer(terms.copy) : NULL;
	heap->was_paused = pause != NULL;
	uint64_t footprint = heap->footprint = agent_footprint(agent);
	agent_list_blocks(agent, bare, heap, start + (terms.deadline - start) / 2);
	g_thread_join(lister);
	if (terms.stop)
		stop_tell_threads(terms.stop, memory);
	for (guint i = 0; i < memory->threads->len; i++) {
		struct thread_state *thread =
		        &g_array_index(memory->threads, struct thread_state, i);
		if (pause && thread->id == pause->thread_id)
			*thread = (struct thread_state){.id = thread->id,
			                                .is_paused = true,
			                                .stack_pointer = pause->stack_pointer};
		heap->moved |= !thread->stack_pointer;
	}
	g_autoptr(GArray) own_ranges = agent_own_ranges(agent, memory);
	heap_read(heap, memory, own_ranges, terms.deadline);
	heap->account.drift_bytes = drift_since(agent, footprint);
	heap->moved |= heap->account.drift_bytes != 0;
	heap->outlasted_pause = !pause && g_get_monotonic_time() - start > READER_PAUSE_NS / 1000;
	return heap;
}
