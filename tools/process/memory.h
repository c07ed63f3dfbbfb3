// Another process's memory, read from outside. Nothing here writes to it, stops it or signals it.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define THREAD_REGISTERS 32

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	const char *path; // a file, a name such as "[heap]", or ""
	bool readable;
	bool writable;
	bool shared;
	// A source may leave these false.
	bool unreserved;  // MAP_NORESERVE
	bool is_measured; // the three below are known
	bool has_swapped;
	bool shares_pages; // with another process, as after a fork
	uint64_t resident_bytes;
};

struct thread_state {
	uint32_t id;
	bool is_paused; // in the agent, with its registers on its stack
	bool has_all_registers;
	uint64_t stack_pointer;               // 0 if the thread is running
	uint64_t registers[THREAD_REGISTERS]; // those that are known, in any order
};

enum page_state {
	PAGE_RESIDENT,
	PAGE_SWAPPED,
	PAGE_ZERO,   // read but never written: the kernel's one page of zeros, which is no RSS
	PAGE_ABSENT, // never written, or given back
};

// A source of memory fills this in. Its functions may be called from several threads at once.
struct memory {
	// Copies bytes up to the first that cannot be read, and returns how many.
	size_t (*read)(const struct memory *memory, uint64_t address, void *buffer, size_t bytes);
	// Sets an enum page_state for each page from the one that starts at address.
	void (*find_pages)(const struct memory *memory, uint64_t address, size_t pages,
	                   uint8_t *states);
	void (*close)(struct memory *memory);
	uint64_t page_bytes;
	GArray *mappings; // struct mapping, by address; the paths are interned for good
	GArray *threads;  // struct thread_state
	gint is_lost;     // nothing more can be read
};

// A running process, with its mappings and threads as they are now. The error gives the remedy.
struct memory *memory_of_process(uint32_t pid, GError **error);
// The same in two steps. Measuring the mappings takes up to a tenth of a second for each GiB.
struct memory *memory_open(uint32_t pid, GError **error);
void memory_list_mappings(struct memory *memory, bool measures);
// The memory of a running process is lost once another thread has put its pid into that word.
void memory_give_way(struct memory *memory, const gint *paused_pid);
// A few bytes of a running process, for less than that costs. Sets errno if it returns 0.
size_t memory_peek(uint32_t pid, uint64_t address, void *buffer, size_t bytes);
// Says why a process cannot be read, given an errno. Returns false.
bool memory_fail(uint32_t pid, int cause, GError **error);
void memory_free(struct memory *memory);
typedef struct memory Memory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Memory, memory_free)

static inline bool memory_read(const struct memory *memory, uint64_t address, void *buffer,
                               size_t bytes)
{
	return memory->read(memory, address, buffer, bytes) == bytes;
}

// The same, within one page. False if that is not resident, which reading it would change.
bool memory_read_resident(const struct memory *memory, uint64_t address, void *buffer,
                          size_t bytes);

// Whether it is time to stop reading. The deadline is a g_get_monotonic_time().
static inline bool memory_is_late(const struct memory *memory, gint64 deadline)
{
	return g_atomic_int_get(&memory->is_lost) || g_get_monotonic_time() > deadline;
}

// NULL if no mapping holds the address.
const struct mapping *mappings_find(const GArray *mappings, uint64_t address);

// The file whose globals the mapping may hold: its own, or that of the mapping which it continues
// with zeroed data. Otherwise NULL.
const struct mapping *mappings_data_file(const GArray *mappings, const struct mapping *mapping);

static inline bool mapping_is_file(const struct mapping *mapping)
{
	return mapping->path[0] == '/';
}

// Also shared memory that has no name in the file system.
bool mapping_is_anonymous(const struct mapping *mapping);

static inline bool mapping_is_untouched(const struct mapping *mapping)
{
	return mapping->is_measured && !mapping->resident_bytes && !mapping->has_swapped;
}
