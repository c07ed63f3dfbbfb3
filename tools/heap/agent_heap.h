// Finds the agent of a profiled process, and reads the heap with what that knows. A group's source
// is the id of its bucket in the raw capture.
#pragma once

#include "common/raw_format.h"
#include "common/reader_protocol.h"
#include "heap/roots.h"
#include "process/stop.h"

// What tells one process image from another, and where its agent keeps things.
struct agent_identity {
	uint32_t pid;
	uint64_t start_unix_ns;
	uint64_t directory;
};

struct agent {
	uint32_t pid; // as this process knows it
	struct agent_directory directory;
	uint32_t flags; // enum raw_flag
	uint64_t sample_bytes;
	const char *allocator; // interned for good
	uint64_t header_address;
	bool maps_only_heap; // the allocator's library is known to be nothing more
};

// False unless the file is a raw capture whose process can be read.
bool agent_identity_read(const char *raw_path, struct agent_identity *identity);
// Fails unless the process with that pid is still that image.
bool agent_find(struct agent_identity identity, struct agent *agent, GError **error);
// The same for a process that may know itself by another pid.
bool agent_find_in_namespaces(struct agent_identity identity, struct agent *agent, GError **error);
// The heap's total now; 0 if the process has gone.
uint64_t agent_footprint(const struct agent *agent);
// How large a forked child's heap must be to be worth reading; 0 for any other process.
uint64_t agent_least_read_bytes(const struct agent *agent);
// Lists the mapped ranges too. Stops at the deadline, a g_get_monotonic_time(), and says so in
// heap->lacks_blocks.
void agent_list_blocks(const struct agent *agent, const struct memory *memory, struct heap *heap,
                       gint64 deadline);
// The agent's own memory, as struct address_range.
GArray *agent_own_ranges(const struct agent *agent, const struct memory *memory);
// What the program and its allocator have mapped, as disjoint struct agent_range, by address.
GArray *agent_mapped_ranges(const struct agent *agent, const struct memory *memory);

struct reading_terms {
	const struct reading_request *pause; // NULL if the program is not waiting
	gint64 deadline;
	bool keeps_examples;
	struct memory **copy;    // where to take the heap's copy from; or NULL
	const struct stop *stop; // that holds the threads; or NULL
	const gint *paused_pid;  // if not NULL, reading stops when the process is named there
};

// Lists the blocks, and reads them.
struct heap *agent_read_heap(const struct agent *agent, struct reading_terms terms, GError **error);
// Only the account, which costs far less, beside the running program. False if none was taken.
bool agent_read_account(const struct agent *agent, struct reading_terms terms,
                        struct account *account);
