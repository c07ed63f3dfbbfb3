// What each kind of finding is written against. A kind is one file, and one row in kinds.c.
#pragma once

#include "advice/saving.h"
#include "layout/reorder.h"

// Members of types that are nested deeper than this are left alone.
#define MAX_EDITED_DEPTH 8

enum trimming {
	TRIM_NOTHING,
	TRIM_ALL, // each block is cut down to what it holds
	// The same where the program can only choose a capacity, or do without an empty container.
	TRIM_FROM_OUTSIDE,
};

// What a bucket's blocks become under the changes that were applied so far.
struct outcome {
	const struct type *type; // at first the bucket's own, or NULL; the request follows its size
	uint64_t blocks;
	uint64_t fewer_bytes; // off each request, besides
	enum trimming trimming;
	int64_t cost_bytes; // of the remedies, for all of the blocks
};

struct search {
	const struct table *table;
	int64_t notable_bytes; // a sure saving is not worth telling below this
	int64_t large_bytes;   // the same for what is speculative, or pays only elsewhere
	// type -> the bytes that its best order saves in all rows; NULL when all are notable
	GHashTable *reordering_savings;
	bool in_framework; // the row is what a framework keeps for its objects
	GArray *proposals; // struct proposal: those made so far for the row
};

struct proposal {
	struct finding finding;
	// Makes the change. Sure proposals that have this are applied one after another, in the
	// order of the kinds, and priced together; of those for one member, only the one that saves
	// most. Those that the others can do without are dropped. NULL if it goes with no other.
	void (*apply)(const struct table *table, const struct proposal *proposal, struct lot lot,
	              struct outcome *outcome);
	// In place of that, a finding with a member_type changes that member, at this cost to the
	// row.
	struct member_edit edit;
	int64_t cost_bytes;
	uint64_t uses;     // for EDIT_MOVE_OUT: the row's instances that will need the new block
	const char *brief; // stands for the text among other changes; for a member, only the verb
	uint64_t detail;   // for apply()
	const char *aside; // follows the text, unless the change is advised together with others
};

// Gives the proposal its text. Its other strings must live as long as the table.
void search_propose(struct search *search, struct proposal proposal, const char *format, ...)
        G_GNUC_PRINTF(3, 4);

// The proposal as one that this run's data allow, priced alone.
struct proposal search_observed(const struct search *search, const struct row *row,
                                struct proposal proposal);

// These live as long as the table.
const char *search_text(const struct search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);
// "8%" or "99.2%", and never 0% or 100% unless it is.
const char *search_percent(const struct search *search, int64_t part, int64_t whole);
// A type's or an owner's name without the namespaces that it does not need.
const char *search_short_name(const struct search *search, const char *name);
// The member or global that owns most of the row; or NULL.
const char *search_holder_of(const struct search *search, const struct row *row);
// What each holder saves if the member that owns the lot shrinks to that size.
uint64_t search_holder_saving(struct lot lot, uint64_t member_bytes);

// A moment's phrase, and the process if the table has several.
const char *search_when(const struct search *search, const struct process *process,
                        const char *phrase);

// Whether a proposal of that kind was made for the row.
bool search_has(const struct search *search, const char *kind);

bool search_is_notable(const struct search *search, int64_t bytes);
bool search_is_large(const struct search *search, int64_t bytes);

// What the proposals (const struct proposal *) save together. Each can be applied.
int64_t search_price(const struct table *table, const struct row *row,
                     const struct proposal *const *proposals, size_t count);
// How much smaller the members' changes among them make the type, beyond its best order.
uint64_t search_edited_bytes(const struct table *table, const struct type *type,
                             const struct proposal *const *proposals, size_t count);
