// Changes that would save memory. tools/advice finds them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct type;

// From the surest.
enum certainty {
	CERTAINTY_CERTAIN,  // follows from the layout alone, and the change keeps the meaning
	CERTAINTY_OBSERVED, // the data of this run allow it
	CERTAINTY_AT_MOST,  // an upper bound
	CERTAINTY_COUNT
};

// As in JSON.
extern const char *const certainty_names[CERTAINTY_COUNT];

// What a later capture shows if the change was made.
enum proof {
	PROOF_LESS_PADDING,
	PROOF_SMALLER_BLOCKS,
	PROOF_LESS_ROUNDING,
	PROOF_BLOCKS_MOVED,  // the blocks are gone, and their bytes are in others
	PROOF_ENTRIES_MOVED, // the same for only a part of their bytes
	PROOF_FEWER_COPIES,
	PROOF_NONE,
};

struct finding_kind {
	const char *name; // as in JSON
	const char *explanation;
	enum proof proof;
};

struct finding {
	const struct finding_kind *kind;
	const char *member; // NULL unless it is about one
	// That member, if the finding is about its use.
	const struct type *member_type;
	uint32_t member_index;
	uint32_t needed_bytes; // of that member, by most instances
	int64_t moved_bytes;   // that part, for PROOF_ENTRIES_MOVED
	const char *text;
	int64_t saving_bytes; // if nothing else is changed
	enum certainty certainty;
	bool advised; // it is part of its row's advice
};

struct findings {
	const struct finding *list; // the advised ones first, then by saving
	uint32_t count;
};

// A row's best findings that go together, priced together. Upper bounds go with nothing surer.
struct advice {
	int64_t saving_bytes;
	// What more it would save, if that point of the timeline were not nearly as high as the
	// peak.
	int64_t lost_bytes;
	uint32_t next_peak_point;
	int64_t untouched_bytes; // whole pages of rounding; never part of the saving
	uint64_t best_bytes;     // the instance size with its own members in their best order; or 0
	const char *text;        // NULL when there is none
	struct findings findings;
	enum certainty certainty; // of the least sure
};

static inline bool advice_is_upper_bound(const struct advice *advice)
{
	return advice->certainty == CERTAINTY_AT_MOST;
}

// What it takes from its own row.
static inline int64_t advice_phase_saving_bytes(const struct advice *advice)
{
	return advice->saving_bytes + advice->lost_bytes;
}

// The advised finding that saves most; NULL when there is none.
const struct finding *advice_first(const struct advice *advice);
// The finding of that kind, advised or not, that comes first; or NULL.
const struct finding *advice_finding(const struct advice *advice, const char *kind);
