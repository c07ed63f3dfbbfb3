// rustc keeps one copy of functions whose code is the same, as for Vec<A> and Vec<B> where A and B
// have one size. The other leaves no trace but the types that its callers have.
#pragma once

#include "code/code_set.h"

struct rust_merging;

struct rust_merging *rust_merging_new(const struct profile *profile, struct code_set *codes);
void rust_merging_free(struct rust_merging *merging);
// Whether the stack's innermost function, whose debug info names this element, may be running for
// another. Never so in other languages.
bool rust_merging_may_hide(struct rust_merging *merging, uint32_t stack,
                           struct source_type *element);
