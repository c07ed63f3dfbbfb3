// The raw capture: the agent's own counters, in a file that it maps. Little-endian.
//
// The file is a header followed by chunks. Each chunk holds records of one kind, appended and
// never moved. A record's id is its file offset divided by RAW_ID_UNIT. A record is complete
// before its chunk's used_bytes covers it, so the file is valid at every instant. It may be longer
// than header.used_bytes; the rest is a hole.
//
// A forked child's file holds only what the child changed: see raw_origin.
//
// The format grows without a new version: a reader skips chunks and notes of kinds that it does not
// know, and the header grows at its end, where older files have zeros.
#pragma once

#include "common/raw_timeline.h"

#include <stddef.h>
#include <stdint.h>

#define RAW_MAGIC "HSLKRAW"
#define RAW_VERSION 1
#define RAW_CHUNK_BYTES 8192
#define RAW_HEADER_BYTES (2 * RAW_CHUNK_BYTES)
#define RAW_MAX_BYTES (UINT64_C(1) << 30)
#define RAW_ID_UNIT 8
#define RAW_LAUNCHES 16
#define RAW_CHILD_ENDS 16
#define RAW_UNKNOWN_PID UINT32_MAX

enum raw_flag {
	RAW_EXITED = 1 << 0,          // reached the end of exit(), or _exit()
	RAW_FORKED = 1 << 1,          // began as a copy of parent_pid
	RAW_UNTOUCHED_FORK = 1 << 2,  // forked and has not used the heap: the file holds no blocks
	RAW_CYCLES_FOLDED = 1 << 3,   // recursive calls may be out of order, or left out
	RAW_USABLE_UNKNOWN = 1 << 4,  // the allocator cannot be asked: usable repeats requested
	RAW_MALLOC_BYPASSED = 1 << 5, // malloc resolves to allocator_path, ahead of the agent
	RAW_GLIBC_HEADERS = 1 << 6,   // overhead is raw_glibc_overhead()
	RAW_DEEPBIND = 1 << 7, // a library was opened with RTLD_DEEPBIND: its own calls are missed
	// Recording stopped early, for lack of:
	RAW_LOST_DISK = 1 << 8,
	RAW_LOST_MEMORY = 1 << 9,
	RAW_LOST_FILE_SIZE = 1 << 10, // RLIMIT_FSIZE or RAW_MAX_BYTES
	// A library other than the allocator defines memalign, posix_memalign or aligned_alloc.
	RAW_ALIGNED_BYPASSED = 1 << 11,
	RAW_SANDBOXED = 1 << 12,     // the program has a seccomp filter, which the agent keeps to
	RAW_LOST_SANDBOX = 1 << 13,  // recording stopped early, as the filter forbade a call
	RAW_LIBC_BYPASSED = 1 << 14, // glibc's allocator was used beside another, and not counted
	// Without this, folded stacks may lack the calls between two of one function (0.1.0).
	RAW_FOLDS_KEEP_CALLS = 1 << 19,
	RAW_TIMED_POINTS = 1 << 26, // the header has timed, not timeline
	// Only in finished captures:
	RAW_WALKED = 1 << 28,    // it had no agent: one moment of its heap, without stacks
	RAW_FROM_CORE = 1 << 29, // and that came from a core file
};

// An exec or posix_spawn that did not fail. Unless the program could not be profiled, it has a
// capture with this pid, without RAW_FORKED, that starts later than the one that holds this.
struct raw_launch {
	uint32_t pid;   // 0 in an unused entry
	char path[252]; // as given, so perhaps relative or to be found on PATH; may be empty
};

// The capture that a forked child continues: its parent's, or that of the nearest ancestor that
// used the heap. Lower ids than the child's own name records of that one. The child's live counts
// are added to those that the origin had at the fork.
struct raw_origin {
	uint64_t start_unix_ns;
	uint32_t pid;
	uint32_t first_chunk; // the number that the child's first chunk has in ids; 0 for no origin
	uint32_t fork_number; // from 1; or 0, and the child's own buckets count all of its blocks
	uint32_t counted_chunks; // buckets in later chunks had no blocks at the fork
	char file_name[256];     // in the same folder
};

// A child that wait() or its kin gave.
struct raw_child_end {
	uint32_t pid;    // 0 in an unused entry
	uint32_t signal; // 0 if it exited
};

// The kernel's figures, agent included; 0 when unknown. All but the first are from exit or exec.
struct raw_usage {
	uint64_t earlier_max_rss_bytes; // getrusage()'s at the start, which may be an earlier
	                                // image's
	uint64_t max_rss_bytes;         // of this image alone
	uint64_t shared_rss_bytes;      // mapped files and shared memory
	uint64_t page_faults;           // of the process, since its fork
	uint64_t threads;
};

struct raw_header {
	char magic[8];
	uint32_t version;
	uint32_t machine; // ELF e_machine
	uint64_t used_bytes;
	uint32_t flags;
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t lost_children; // forked children that could not create a capture
	uint64_t start_unix_ns;
	uint64_t duration_ns; // until exit, or the latest timeline point
	// 0 when exact. Otherwise a block was recorded with probability
	// 1 - exp(-max(requested, 1) / sample_bytes), and the counters are not scaled.
	uint64_t sample_bytes;

	// Odd while the heap stands at its peak. See raw_bucket.epoch.
	uint32_t peak_epoch;
	uint32_t page_bytes;
	uint64_t peak_error_bytes; // how far contending threads may have moved the peak; often 0
	uint64_t max_rss_bytes;    // includes the agent
	uint64_t agent_rss_bytes;  // estimate
	uint64_t timeline_interval_ns;
	uint32_t peak_raised_epoch; // the epoch of the latest new peak; a fork adds 2 to the epoch
	uint32_t fork_count;
	uint64_t directory;             // the address in the process of a struct agent_directory
	uint16_t overhead_bytes;        // of each block, without RAW_GLIBC_HEADERS
	uint16_t mapped_overhead_bytes; // of one with RAW_TRAIT_MAPPED; 0 stands for 16
	uint32_t reserved;

	// NUL-terminated. The allocator is glibc, jemalloc, tcmalloc, mimalloc, scudo, sanitizer or
	// unknown.
	char allocator[32];
	char allocator_version[64];
	char allocator_path[512];
	char program[256];  // base name of argv[0]
	char command[2048]; // arguments joined by spaces

	union {
		struct raw_timeline_point timeline[RAW_TIMELINE_POINTS];
		struct raw_timeline timed;
	};
	struct raw_launch launches[RAW_LAUNCHES]; // the latest of each path, while there is room
	struct raw_origin origin;
	// Of exec, posix_spawn, system and popen.
	uint32_t launch_attempts;
	uint32_t launch_failures;
	// The latest, in no order.
	struct raw_child_end exited_children[RAW_CHILD_ENDS];
	struct raw_child_end killed_children[RAW_CHILD_ENDS];
	struct raw_usage usage;
};

enum raw_chunk_kind {
	RAW_CHUNK_UNUSED,
	RAW_CHUNK_FRAMES,
	RAW_CHUNK_NODES,
	RAW_CHUNK_BUCKETS,
	RAW_CHUNK_WIDE_BUCKETS,
	RAW_CHUNK_NOTES,
	RAW_CHUNK_SAVED_COUNTS,
	RAW_CHUNK_MAPPING_SITES,
	RAW_CHUNK_SUMMIT,
	RAW_CHUNK_KINDS
};

struct raw_chunk {
	uint32_t kind;
	uint32_t used_bytes; // this header included
	uint8_t reserved[24];
};

// A return address; the call is the byte before it. Threads may each record the same one.
struct raw_frame {
	uint64_t address; // an address in the module's ELF file; absolute without a module
	uint32_t module;  // id of a raw_module, or 0
	uint32_t reserved;
};

// Parents of outermost nodes. A bucket may name one itself, and then has no frames.
#define RAW_ROOT_WHOLE 0
#define RAW_ROOT_CUT 1 // the stack went on, but could not be followed

// A stack: its innermost frame, and the stack that called it. The same one may be recorded
// several times. Direct recursion is kept once.
struct raw_node {
	uint32_t parent;
	uint32_t frame;
};

enum raw_trait {
	RAW_TRAIT_CLASS_MASK = 0xffff, // raw_class.number, or 0
	RAW_TRAIT_HEADER_SHIFT = 16,   // 3 bits: log2 of the object's hidden header; 0 for none
	RAW_TRAIT_ALIGN_SHIFT = 19,    // 5 bits: log2 of the alignment asked for; 0 for none
	RAW_TRAIT_RESIZED = 1 << 24,   // realloc of an existing block
	RAW_TRAIT_MAPPED = 1 << 25,    // the block has its own mapping
	RAW_TRAIT_RANGED = 1 << 26,    // wide buckets only: key.size is a range number
	RAW_TRAIT_TAGGABLE = 1 << 27,  // a number or string that Apple keeps in a tagged pointer
	RAW_TRAIT_WIDE = 1 << 30,      // set in every wide bucket
	// These two are not part of the key.
	RAW_TRAIT_ASKED = 1 << 28, // the program asked for the usable size of such a block
	RAW_TRAIT_CARRY = 1 << 29, // allocated and short_lived are signed, in units of 2^32
};

// From a second allocator, which does not serve malloc. Its blocks have no overhead.
#define RAW_TRAIT_SIDE (UINT32_C(1) << 31)

struct raw_key {
	uint32_t node;
	uint32_t size; // requested | usable << 16; in a wide bucket, requested or a range number
	uint32_t traits;
};

// Block counts. Several buckets may have the very same key, as a thread counts in its own, frees
// of other threads' blocks included. Add live and at_peak over them modulo 2^32 and read the sum
// as signed; it is negative only in a racing snapshot. Inherited blocks are live, not allocated.
struct raw_bucket {
	struct raw_key key;
	uint32_t allocated;
	uint32_t short_lived; // freed by the same thread before its next allocation
	uint32_t live;
	uint32_t at_peak;
	// Of the latest change. at_peak holds if raw_changed_since_peak(), and otherwise live does.
	uint32_t epoch;
};

// Adds up modulo 2^64, under the epoch of its bucket.
struct raw_byte_tally {
	uint64_t allocated;
	uint64_t live;
	uint64_t at_peak;
};

enum raw_measure {
	RAW_REQUESTED,
	RAW_ROUND16,
	RAW_USABLE,
	RAW_MEASURES
};

// For blocks of 64 KiB or more, and for a stack that has asked for very many sizes.
struct raw_wide_bucket {
	struct raw_bucket blocks;
	struct raw_byte_tally bytes[RAW_MEASURES];
};

// What a live count was at the forks after those of its previous record, up to the last one. At
// later forks than any record's it had its present value.
struct raw_saved_count {
	uint32_t last_fork;
	uint32_t
	        counter; // the id of a bucket, or that of the live field of one of its byte tallies
	uint64_t live;
};

struct raw_mapped {
	uint64_t mappings;
	uint64_t bytes;
};

// The program's own mappings from one stack. A forked child's file has all that it inherited.
struct raw_mapping_site {
	uint32_t node;
	uint32_t reserved;
	uint64_t epoch; // at_peak holds if no site has a higher one, and otherwise live does
	struct raw_mapped at_peak; // when the most bytes were mapped
	struct raw_mapped live;
	struct raw_mapped made;
	uint64_t min_bytes; // of one, as it was made or inherited
	uint64_t max_bytes;
};

enum raw_note_kind {
	RAW_NOTE_MODULE = 1,
	RAW_NOTE_CLASS,
	RAW_NOTE_IVAR,
	RAW_NOTE_INHERITED_CLASS, // a raw_class with only the number and a child's zone_objects
	RAW_NOTE_IVAR_SIZE,
};

// Starts each record of a notes chunk.
struct raw_note {
	uint32_t kind;
	uint32_t bytes; // the whole record; a multiple of RAW_ID_UNIT
};

struct raw_module {
	struct raw_note note;
	uint32_t build_id_bytes;
	uint8_t build_id[36];
	char path[];
};

// Two kinds of block are given a class that no runtime knows. Its name starts with one of these.
#define RAW_CLOSURE_PREFIX "block at "            // then the code, as module+0xaddress
#define RAW_ASSOCIATION_PREFIX "associated with " // then the owners' class; its size is 0

// Follows its superclass, and precedes its ivars.
struct raw_class {
	struct raw_note note;
	uint32_t number;     // from 1
	uint32_t superclass; // a number, or 0
	uint32_t instance_bytes;
	uint32_t in_library;   // 1 if it is not the program's to change
	uint64_t zone_objects; // objects ever carved from a larger block; they are in no bucket
	char name[];
};

struct raw_ivar {
	struct raw_note note;
	uint32_t class_number;
	uint32_t offset;
	char name_then_encoding[]; // two strings
};

// What libobjc2 alone knows about the ivar that its class was given last.
struct raw_ivar_size {
	struct raw_note note;
	uint32_t class_number;
	uint32_t bytes;
	uint32_t alignment;
	uint32_t is_weak;
};

_Static_assert(sizeof(struct raw_header) <= RAW_HEADER_BYTES, "the header fits its chunks");
_Static_assert(sizeof(struct raw_timeline) <= sizeof((struct raw_header){0}.timeline),
               "later fields keep their places");
_Static_assert(sizeof(struct raw_chunk) + sizeof(struct raw_summit) <= RAW_CHUNK_BYTES,
               "a summit fits its chunk");
_Static_assert(sizeof(struct raw_bucket) == 32, "two buckets fill a cache line");

static inline int raw_changed_since_peak(uint32_t bucket_epoch, uint32_t epoch,
                                         uint32_t raised_epoch)
{
	return (bucket_epoch | epoch) % 2 == 0 &&
	       (bucket_epoch == epoch || (raised_epoch && bucket_epoch > raised_epoch));
}

static inline uint32_t raw_byte_counter(uint32_t bucket_id, enum raw_measure measure)
{
	return bucket_id + (offsetof(struct raw_wide_bucket, bytes[0].live) +
	                    measure * sizeof(struct raw_byte_tally)) /
	                           RAW_ID_UNIT;
}

static inline uint64_t round16(uint64_t payload)
{
	return payload ? (payload + 15) & ~UINT64_C(15) : 16;
}

// A heap chunk lends its last word to the block; a mapped one has no next chunk to lend it.
static inline uint64_t raw_glibc_overhead(uint64_t usable)
{
	return 16 - (usable & 8);
}

// Of one block. For a wide bucket's, any usable size of a block in glibc's heap will do.
static inline uint64_t raw_overhead(const struct raw_header *header, uint32_t traits,
                                    uint64_t usable)
{
	if (traits & RAW_TRAIT_SIDE)
		return 0;
	if (traits & RAW_TRAIT_MAPPED)
		return header->mapped_overhead_bytes ?: raw_glibc_overhead(0);
	return header->flags & RAW_GLIBC_HEADERS ? raw_glibc_overhead(usable)
	                                         : header->overhead_bytes;
}

// Negative where a thread has freed the blocks of others. The tallies are NULL unless it is wide.
static inline int64_t raw_live_footprint(const struct raw_header *header,
                                         const struct raw_bucket *bucket,
                                         const struct raw_byte_tally *tallies)
{
	uint64_t blocks = (uint64_t)(int32_t)bucket->live;
	uint64_t usable = tallies ? 8 : bucket->key.size >> 16;
	return (int64_t)(blocks * raw_overhead(header, bucket->key.traits, usable) +
	                 (tallies ? tallies[RAW_USABLE].live : blocks * usable));
}

static inline uint64_t raw_key_hash(const struct raw_key *key)
{
	return sketch_mix(sketch_mix((uint64_t)key->size << 32 | key->node) +
	                  (key->traits & ~(uint32_t)(RAW_TRAIT_ASKED | RAW_TRAIT_CARRY)));
}

static inline uint32_t raw_header_bytes(uint32_t traits)
{
	return (1U << ((traits >> RAW_TRAIT_HEADER_SHIFT) & 7)) & ~1U;
}

// Ranges split each doubling in 16. Range n holds the requests above raw_range_limit(n - 1), up
// to raw_range_limit(n). Requests must exceed 16.
static inline uint32_t raw_range_of(uint64_t requested)
{
	uint32_t shift = 59 - (uint32_t)__builtin_clzll(requested - 1);
	return shift * 16 + (uint32_t)(((requested - 1) >> shift) & 15);
}

static inline uint64_t raw_range_limit(uint32_t range)
{
	return (uint64_t)(17 + range % 16) << (range / 16 % 59);
}
