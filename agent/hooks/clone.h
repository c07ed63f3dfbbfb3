// A guest is a task that runs beside its parent, on the parent's thread-local memory. It cannot use
// malloc, but it may map memory, and must then keep out of the parent's ledger.
#pragma once

#include <stdbool.h>

bool clone_may_be_guest(void);
