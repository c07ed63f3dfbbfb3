// What a capture holds, raw or finished. Plain data: the profile owns every string and object.
#pragma once

#include "base/word_map.h"
#include "model/contents.h"
#include "model/timeline.h"

enum module_symbols {
	SYMBOLS_UNREAD,
	SYMBOLS_FILE_MISSING, // deleted, or rebuilt with another build id
	SYMBOLS_STRIPPED,
	SYMBOLS_NAMES_ONLY,
	SYMBOLS_DEBUG_INFO,
};

struct module {
	const char *path;
	const char *name;     // the path's base name
	const char *build_id; // hex, or NULL
	enum module_symbols symbols;
	const char *warning; // why a file was refused or a form of debug info not read; or NULL
};

struct frame {
	const char *function; // readable; NULL when unknown
	const char *file;     // NULL when unknown
	uint32_t line;
};

// A return address.
struct location {
	struct module *module; // NULL for generated code
	uint64_t address;      // in the module's ELF file
	// Of the function that holds the call, also in stripped code; 0 when unknown.
	uint64_t function_address;
	// Innermost first; all but the last were inlined. At least one once names are resolved.
	const struct frame *frames;
	uint32_t frame_count;
};

// The roots of the stack tree, which have no location.
enum {
	STACK_WHOLE,
	STACK_CUT,
	STACK_ROOTS
};

// Equal stacks have one index, and a caller's index is the smaller.
struct stack {
	uint32_t caller;
	uint32_t location;
};

enum block_shape {
	SHAPE_SINGLE,
	SHAPE_ARRAY,
	SHAPE_TAILED, // one header, then a flexible tail or an object's extra bytes
};

// What a block holds, and how that is known.
struct typing {
	const struct type *type; // NULL when there are only candidates
	enum block_shape shape;
	uint32_t offset; // bytes before the first element, such as an array cookie
	const char *evidence;
	GPtrArray *candidates; // const struct type, fitting by size alone; or NULL
};

struct zone_objects {
	const struct type *type;
	uint64_t allocated;
};

struct summed_process {
	uint32_t pid;
	uint32_t signal;
	const char *command;
	uint64_t peak_footprint_bytes;
};

// A process that did not run, but stands for the classes of some binaries.
enum audit {
	AUDIT_NONE,
	AUDIT_ONE_EACH,
	AUDIT_COUNTED, // by Apple's heap; a class without objects keeps its bucket
};

// One process image, or the sum of several that were too many to keep apart.
struct process {
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t machine; // ELF e_machine
	uint32_t flags;   // enum raw_flag
	const char *program;
	const char *command;
	const char *allocator;
	const char *allocator_version;
	uint64_t start_unix_ns;
	uint64_t duration_ns;
	uint64_t sample_bytes;
	uint64_t peak_error_bytes;
	uint64_t max_rss_bytes; // without the agent's share; 0 when unknown
	uint64_t private_bytes; // the same without mapped files and shared memory; 0 when unknown
	uint32_t signal;        // that ended it; 0 for none, or unknown
	bool end_known;       // it was seen to exit, exec, die of that signal, or be still running
	GArray *buckets;      // struct bucket
	GArray *timeline;     // struct timeline_point
	GArray *zone_objects; // struct zone_objects
	GArray *summed;       // struct summed_process: those in the sum; empty for one image
	uint32_t page_bytes;  // 0 when unknown
	struct own_models *own_models; // made on demand by own_model_of(); one block
	double own_weight;             // as bounds_weigh() last found it

	struct reading *readings[READ_VIEWS]; // NULL where the heap was not read
	struct account highest_account;       // where RSS was high at another moment than theirs
	const char *unread_reason;            // if reading was refused
	// 1 + a bucket's index, by the ids that it had in a raw capture; empty if no reader could
	// match them.
	struct word_map buckets_of_ids;

	GArray *mappings;       // struct bucket: the program's own, by stack
	GArray *mapping_nodes;  // uint32_t: the stack of each in the raw capture; or NULL
	bool was_running;       // when its capture was read
	GArray *timeline_parts; // struct timeline_part

	enum audit audit;
	const char *audit_caveats; // or NULL

	// See borrowing.h.
	struct process *lender;    // or NULL
	GArray *unborrowed_stacks; // uint32_t: those of the lender that are not this process's
	uint64_t borrowed_peak_bytes;
	bool lends;
	uint64_t lent_peak_bytes; // its peak footprint, once a process that is being read borrows
};

struct profile {
	GStringChunk *strings;
	GPtrArray *modules;   // struct module
	GArray *locations;    // struct location
	GArray *stacks;       // struct stack
	GPtrArray *types;     // struct type
	GPtrArray *typings;   // struct typing
	GPtrArray *processes; // struct process
	GPtrArray *losses;    // const char: why the capture is incomplete
	GPtrArray *memory;    // other blocks that are freed with the profile
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

// Equal strings get the same pointer. NULL stays NULL.
const char *profile_intern(struct profile *profile, const char *text);
struct module *profile_add_module(struct profile *profile, const char *path, const char *build_id,
                                  enum module_symbols symbols);
// A new type without members, for the caller to fill.
struct type *profile_add_type(struct profile *profile, const char *name, enum type_kind kind);
const struct typing *profile_add_typing(struct profile *profile, struct typing typing);
void location_set_frames(struct profile *profile, struct location *location,
                         const struct frame *frames, uint32_t count);
// A new process without buckets, for the caller to fill.
struct process *profile_add_process(struct profile *profile);
// Empties the buckets, and makes room for that many.
GArray *process_reserve_buckets(struct process *process, guint count);
void process_free(struct process *process);
// Equal losses are kept once.
void profile_add_loss(struct profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The summed processes, or else the process itself. The caller frees the array.
GArray *process_members(const struct process *process);

#define MAX_SIGNAL 127
// Any signal but those that ask a program to stop.
bool signal_is_crash(uint32_t signal);

// As measured.
uint64_t process_peak_footprint(const struct process *process);

// The reading that serves the view; or NULL. The last one stands in for a peak that has none.
static inline enum view process_read_view(const struct process *process, enum view view)
{
	return view == VIEW_PEAK && !process->readings[VIEW_PEAK] ? VIEW_EXIT : view;
}

static inline const struct reading *process_reading(const struct process *process, enum view view)
{
	return view < READ_VIEWS ? process->readings[process_read_view(process, view)] : NULL;
}

// NULL if that reading has none of the bucket's blocks.
static inline const struct bucket_contents *
process_contents(const struct process *process, const struct bucket *bucket, enum view view)
{
	const struct reading *reading = process_reading(process, view);
	uint32_t number = reading ? bucket->contents[process_read_view(process, view)] : 0;
	return number && number <= reading->contents->len
	               ? &g_array_index(reading->contents, struct bucket_contents, number - 1)
	               : NULL;
}

// For a process whose buckets are about to change.
void process_forget_readings(struct process *process);
