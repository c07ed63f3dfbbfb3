// A seccomp filter outlives exec, and the new image cannot read it. So each image leaves its heirs
// a summary: which of the agent's calls are allowed.
#pragma once

#include "agent/system/sandbox.h"

// Before any other system call of the agent's.
void sandbox_inherit(void);
// Before the coming filter is added, as it may forbid this too. NULL for none.
void sandbox_bequeath(const struct sandbox_filter *coming);
// For a filter that cannot be seen: assumes that it allows only what malloc itself needs.
void sandbox_assume_narrow(void);
