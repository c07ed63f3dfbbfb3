// With branch protection, arm64's unwind tables say where the return address is signed. libunwind
// 1.6 rejects that instruction, and the agent has no use for it, as it drops every signature.
#pragma once

#include <libunwind.h>

// Points the procedure at a copy of its instructions without those, valid until the next call.
void return_signing_hide(unw_proc_info_t *procedure);
