#include "model/contents_sharing.h"

#include "base/word_map.h"

#include <xxhash.h>

static const struct fill *fills_of(const struct reading *reading,
                                   const struct bucket_contents *contents)
{
	return contents->fills.count
	               ? &g_array_index(reading->fills, struct fill, contents->fills.first)
	               : NULL;
}

static const struct holding *holdings_of(const struct reading *reading,
                                         const struct bucket_contents *contents)
{
	return contents->holdings.count
	               ? &g_array_index(reading->holdings, struct holding, contents->holdings.first)
	               : NULL;
}

// Sets the words to all that the entry says.
static void spell(GArray *words, const struct reading *reading,
                  const struct bucket_contents *contents)
{
	const struct residence *residence = &contents->residence;
	const uint64_t own[] = {
	        contents->blocks,
	        contents->absent_bytes,
	        contents->duplicates,
	        word_of_pair(contents->is_text, contents->spare),
	        word_of_pair(contents->fills.count, contents->holdings.count),
	        (uintptr_t)contents->words,
	        (uintptr_t)contents->example,
	        residence->blocks,
	        residence->footprint_bytes,
	        residence->resident_bytes,
	        residence->pinned_bytes,
	        residence->pinned_alone_bytes,
	};
	g_array_set_size(words, G_N_ELEMENTS(own) + 2 * contents->fills.count +
	                                3 * contents->holdings.count);
	uint64_t *next = mempcpy(words->data, own, sizeof(own));
	const struct fill *fills = fills_of(reading, contents);
	for (uint32_t i = 0; i < contents->fills.count; i++) {
		*next++ = fills[i].kept_bytes;
		*next++ = fills[i].blocks;
	}
	const struct holding *holdings = holdings_of(reading, contents);
	for (uint32_t i = 0; i < contents->holdings.count; i++) {
		*next++ = holdings[i].owner;
		*next++ = holdings[i].blocks;
		*next++ = holdings[i].duplicates;
	}
}

static void append_entry(struct reading *to, const struct reading *from,
                         struct bucket_contents contents)
{
	guint first_fill = to->fills->len, first_holding = to->holdings->len;
	g_array_append_vals(to->fills, fills_of(from, &contents), contents.fills.count);
	g_array_append_vals(to->holdings, holdings_of(from, &contents), contents.holdings.count);
	contents.fills.first = first_fill;
	contents.holdings.first = first_holding;
	g_array_append_val(to->contents, contents);
}

static void swap_arrays(GArray **left, GArray **right)
{
	GArray *first = *left;
	*left = *right;
	*right = first;
}

// Returns each old entry's new number, after a 0 for none.
static uint32_t *share_entries(struct reading *reading)
{
	uint32_t *numbers = g_new0(uint32_t, reading->contents->len + 1);
	struct reading *shared = reading_new();
	g_auto(WordMap) by_hash = {0};
	g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GArray) known = g_array_new(false, false, sizeof(uint64_t));
	for (guint i = 0; i < reading->contents->len; i++) {
		const struct bucket_contents *contents =
		        &g_array_index(reading->contents, struct bucket_contents, i);
		spell(words, reading, contents);
		size_t bytes = words->len * sizeof(uint64_t);
		guint fresh = shared->contents->len + 1;
		guint number =
		        (guint)word_map_intern(&by_hash, XXH3_64bits(words->data, bytes), fresh);
		if (number != fresh) {
			spell(known, shared,
			      &g_array_index(shared->contents, struct bucket_contents, number - 1));
			if (known->len != words->len ||
			    memcmp(known->data, words->data, bytes) != 0)
				number = fresh;
		}
		if (number == fresh)
			append_entry(shared, reading, *contents);
		numbers[i + 1] = number;
	}
	swap_arrays(&reading->contents, &shared->contents);
	swap_arrays(&reading->fills, &shared->fills);
	swap_arrays(&reading->holdings, &shared->holdings);
	reading_free(shared);
	return numbers;
}

void profile_share_contents(struct profile *profile)
{
	for (guint i = 0; i < profile->processes->len; i++) {
		struct process *process = profile->processes->pdata[i];
		struct bucket *buckets = (void *)process->buckets->data;
		for (int view = 0; view < READ_VIEWS; view++) {
			if (!process->readings[view])
				continue;
			guint count = process->readings[view]->contents->len;
			g_autofree uint32_t *numbers = share_entries(process->readings[view]);
			for (guint k = 0; k < process->buckets->len; k++) {
				uint32_t *number = &buckets[k].contents[view];
				*number = *number <= count ? numbers[*number] : 0;
			}
		}
	}
}
