// The accounts of a table's processes: at the view's moment, and where RSS was highest.
#pragma once

#include "analysis/table.h"

// The keys in JSON, and the words for people.
struct account_part_name {
	const char *key;
	const char *word;
};

extern const struct account_part_name account_part_names[ACCOUNT_PARTS];

enum moment_kind {
	MOMENT_PEAK = VIEW_PEAK,
	MOMENT_EXIT = VIEW_EXIT,
	MOMENT_HIGHEST, // of RSS, when that was neither
	MOMENT_COUNT
};

struct moment {
	struct account account; // all zero if there is none
	enum moment_kind kind;
	uint64_t heap_bytes; // 0 at MOMENT_HIGHEST
	const char *phrase;  // such as "at exit"
};

// What a remedy is judged by: the exit in that view, and else the moment, of the kinds before end,
// at which the part was largest. None under a model or a filter.
struct moment resident_with_most(const struct table *table, const struct process *process,
                                 enum account_part part, enum moment_kind end);
// Summed over the selected processes. None unless each has one.
struct moment resident_at_view(const struct table *table);
// The same, for each at its highest RSS. None unless that is clearly above the view's.
struct moment resident_highest(const struct table *table);
// At the highest RSS, whatever the view's was.
struct moment resident_at_most(const struct table *table);
// The most that RSS is known to have been, summed over the selected processes; or 0.
int64_t resident_max_bytes(const struct table *table);

// "RSS 35 MB at exit: live 2.1 MB | ...", without the parts that are too small to matter. NULL if
// there is no account.
char *moment_text(struct moment moment);

// Says what the accounts leave to be explained.
void resident_add_notes(struct table *table);
