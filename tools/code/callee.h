// Finds out what a call leads to.
#pragma once

#include "code/code.h"

// Looks through a stub of the procedure linkage table.
struct callee *code_callee(struct code *code, struct pointer target);
// The function that the callee does nothing but jump to; otherwise the callee itself.
struct callee *callee_behind(struct code *code, struct callee *callee);
// Fills in never_returns and clobbers, which takes decoding.
void callee_examine(struct code *code, struct callee *callee);
