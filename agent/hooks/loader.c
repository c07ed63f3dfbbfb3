// A library that is opened with RTLD_DEEPBIND, or into another namespace, finds libc's malloc
// without passing the agent.
//
// The loader takes the search path from whoever it would return to, so these end in a jump.
#include "agent/hooks/hook.h"
#include "agent/system/capture.h"

#include <dlfcn.h>

#if __has_attribute(musttail)
#define JUMP __attribute__((musttail)) return
#else
#pragma GCC optimize("O2")
#define JUMP return
#endif

HOOK(dlopen, HOOK_ALWAYS);
HOOK(dlmopen, HOOK_ALWAYS);

EXPORT void *dlopen(const char *path, int flags)
{
	if (path && (flags & (RTLD_DEEPBIND | RTLD_NOLOAD)) == RTLD_DEEPBIND)
		capture_set_flags(RAW_DEEPBIND);
	JUMP NEXT(dlopen)(path, flags);
}

EXPORT void *dlmopen(Lmid_t space, const char *path, int flags)
{
	if (space != LM_ID_BASE || flags & RTLD_DEEPBIND)
		capture_set_flags(RAW_DEEPBIND);
	JUMP NEXT(dlmopen)(space, path, flags);
}
