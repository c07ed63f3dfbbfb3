// What the names of the members around a pointer say of a guess.
#pragma once

#include "contents/spare_guess.h"

// SPARE_NONE unless they are those of a length and a capacity.
enum spare_kind judge_by_names(const struct subject *subject, const struct guess *guess);
// Three pointers of the program's own may as well be the start, a cursor and the end of its input.
bool may_be_cursor(const struct subject *subject, const struct guess *guess);
