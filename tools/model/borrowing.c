#include "model/borrowing.h"

#include <string.h>

// Those who borrow from one lender.
struct borrowers {
	const struct process *first;
	uint64_t count;
	GHashTable *differing; // a stack to how many of them have their own buckets for it
};

static const struct bucket *bucket_at(const struct process *process, guint index)
{
	return &g_array_index(process->buckets, struct bucket, index);
}

// A process that was just read from a raw capture has its buckets in the order of their stacks.
static guint first_of_stack(const struct process *process, uint32_t stack)
{
	guint low = 0;
	for (guint high = process->buckets->len; low < high;) {
		guint middle = low + (high - low) / 2;
		if (bucket_at(process, middle)->stack < stack)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void process_borrow(struct process *process, struct process *lender, const GArray *stacks)
{
	if (!lender->lent_peak_bytes)
		lender->lent_peak_bytes = process_peak_footprint(lender);
	process->lender = lender;
	process->borrowed_peak_bytes = lender->lent_peak_bytes;
	for (guint i = 0; i < stacks->len; i++) {
		uint32_t stack = (uint32_t)g_array_index(stacks, uint64_t, i);
		guint first = first_of_stack(lender, stack), index = first;
		for (; index < lender->buckets->len && bucket_at(lender, index)->stack == stack;
		     index++) {
			struct amount peak = bucket_amount(bucket_at(lender, index), VIEW_PEAK);
			process->borrowed_peak_bytes -= peak.usable_bytes + peak.overhead_bytes;
		}
		if (index > first)
			g_array_append_val(process->unborrowed_stacks, stack);
	}
}

static void append_copy(void *buckets, const struct process *borrower, const struct bucket *bucket)
{
	(void)borrower;
	struct bucket copy = bucket_copy(bucket);
	memset(copy.contents, 0, sizeof(copy.contents));
	g_array_append_val(buckets, copy);
}

void process_stop_borrowing(struct process *process)
{
	g_autoptr(GPtrArray) alone = g_ptr_array_new();
	g_ptr_array_add(alone, process);
	processes_visit_borrowed(alone, NULL, append_copy, process->buckets);
	process->lender = NULL;
	process->borrowed_peak_bytes = 0;
	g_array_set_size(process->unborrowed_stacks, 0);
}

static uint64_t differing_count(const struct borrowers *borrowers, uint32_t stack)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(borrowers->differing, GUINT_TO_POINTER(stack)));
}

static const struct bucket *multiplied(const struct bucket *bucket, uint64_t factor,
                                       GPtrArray *memory)
{
	struct bucket *copy = g_memdup2(bucket, sizeof(*bucket));
	g_ptr_array_add(memory, copy);
	// What was read of the lender's blocks says nothing of a borrower's.
	memset(copy->contents, 0, sizeof(copy->contents));
	copy->short_lived_blocks *= factor;
	for (int view = 0; view < VIEW_COUNT; view++)
		copy->blocks[view] *= factor;
	if (!bucket->irregular)
		return copy;
	g_ptr_array_add(memory, copy->irregular = g_new(struct amount, VIEW_COUNT));
	for (int view = 0; view < VIEW_COUNT; view++) {
		struct amount one = bucket->irregular[view];
		copy->irregular[view] =
		        (struct amount){one.blocks * factor, one.requested_bytes * factor,
		                        one.round16_bytes * factor, one.usable_bytes * factor,
		                        one.overhead_bytes * factor};
	}
	return copy;
}

static void borrowers_free(void *borrowers)
{
	g_hash_table_unref(((struct borrowers *)borrowers)->differing);
	g_free(borrowers);
}

static void add_borrower(GPtrArray *groups, GHashTable *by_lender, const struct process *process)
{
	struct borrowers *borrowers = g_hash_table_lookup(by_lender, process->lender);
	if (!borrowers) {
		borrowers = g_new(struct borrowers, 1);
		*borrowers = (struct borrowers){process, 0, g_hash_table_new(NULL, NULL)};
		g_hash_table_insert(by_lender, (void *)process->lender, borrowers);
		g_ptr_array_add(groups, borrowers);
	}
	borrowers->count++;
	for (guint i = 0; i < process->unborrowed_stacks->len; i++) {
		uint32_t stack = g_array_index(process->unborrowed_stacks, uint32_t, i);
		g_hash_table_insert(borrowers->differing, GUINT_TO_POINTER(stack),
		                    GSIZE_TO_POINTER(differing_count(borrowers, stack) + 1));
	}
}

void processes_visit_borrowed(const GPtrArray *processes, GPtrArray *memory,
                              borrowed_bucket_visitor *visit, void *context)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(borrowers_free);
	g_autoptr(GHashTable) by_lender = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < processes->len; i++)
		if (((const struct process *)processes->pdata[i])->lender)
			add_borrower(groups, by_lender, processes->pdata[i]);
	for (guint i = 0; i < groups->len; i++) {
		const struct borrowers *borrowers = groups->pdata[i];
		const struct process *lender = borrowers->first->lender;
		for (guint index = 0; index < lender->buckets->len; index++) {
			const struct bucket *bucket = bucket_at(lender, index);
			uint64_t count =
			        borrowers->count -
			        MIN(differing_count(borrowers, bucket->stack), borrowers->count);
			if (count)
				visit(context, borrowers->first,
				      count == 1 && (!memory ||
				                     !borrowers->first->readings[process_read_view(
				                             borrowers->first, VIEW_PEAK)])
				              ? bucket
				              : multiplied(bucket, count, memory));
		}
	}
}
