// The forked children of one parent inherit nearly the same heap. One of them, the lender, has all
// of its buckets. Each other one has buckets only for the stacks in which it differs, and borrows
// the rest.
#pragma once

#include "model/profile.h"

// Borrows all but those stacks, which are uint64_t.
void process_borrow(struct process *process, struct process *lender, const GArray *stacks);
// Copies what the process borrows into its own buckets.
void process_stop_borrowing(struct process *process);

// Visits each bucket that those processes borrow, once, with the counts of all that borrow it. A
// bucket that had to be multiplied goes into the memory, whose blocks are freed with g_free.
typedef void borrowed_bucket_visitor(void *context, const struct process *first_borrower,
                                     const struct bucket *bucket);
void processes_visit_borrowed(const GPtrArray *processes, GPtrArray *memory,
                              borrowed_bucket_visitor *visit, void *context);
