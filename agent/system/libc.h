// The C library itself, as opposed to whatever else defines one of its names.
#pragma once

#include <stdbool.h>

// Comes first as the agent starts. The program's own getenv or snprintf, say, may need a
// constructor that has not run yet.
void libc_bind_agent(void);
bool libc_holds(const void *address);
// Whether this thread runs on the stack that the process started with.
bool libc_is_first_thread(void);

// From now on, whoever looks for that function in libc itself finds the replacement: dlsym with
// libc's handle, and a library that is opened with RTLD_DEEPBIND. Only between the other two calls.
void libc_begin_redirecting(void);
void libc_redirect(const char *name, const void *function, void *replacement);
void libc_end_redirecting(void);

// Around the agent's own dlopen and dlsym, which would clear the program's pending dlerror.
void *libc_set_dlerror_aside(void);
void libc_restore_dlerror(void *pending);
