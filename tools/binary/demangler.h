// libiberty's demangler. Debian keeps the header in a folder of its own, and Red Hat does not.
#pragma once

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
