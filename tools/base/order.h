// For comparison functions: ORDER(a->x, b->x) ?: ORDER(a->y, b->y).
#pragma once

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))
