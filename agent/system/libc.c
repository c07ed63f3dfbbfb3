#include "agent/system/libc.h"

#include "agent/system/linkage.h"
#include "agent/system/recording.h"
#include "agent/system/symbol_tables.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>

// getauxval, under a name that no program may define.
unsigned long __getauxval(unsigned long type);

static struct tables libc;
static bool is_writable;
static const void *first_thread;

bool libc_holds(const void *address)
{
	return module_at(address) == module_at(libc.symbols);
}

bool libc_is_first_thread(void)
{
	return __builtin_thread_pointer() == first_thread;
}

static void bind_to_libc(const struct import *import, void *unused)
{
	(void)unused;
	const ElfW(Sym) *symbol =
	        libc_holds(*import->slot) ? NULL : tables_find(&libc, import->name);
	if (!symbol || import->symbol->st_shndx != SHN_UNDEF)
		return;
	void *address = (void *)(libc.base + symbol->st_value);
	if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
		import_repoint(import, address);
	else if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		import_repoint(import, ((void *(*)(uint64_t))address)(__getauxval(AT_HWCAP)));
}

void libc_bind_agent(void)
{
	capture.header->page_bytes = __getauxval(AT_PAGESZ);
	first_thread = __builtin_thread_pointer();
	libc = tables_of_library_at(gnu_get_libc_version());
	struct tables agent = tables_of_library_at(libc_bind_agent);
	tables_visit_imports(&agent, bind_to_libc, NULL);
}

void libc_begin_redirecting(void)
{
	is_writable = tables_unprotect_symbols(&libc);
}

void libc_redirect(const char *name, const void *function, void *replacement)
{
	ElfW(Sym) *symbol = tables_find(&libc, name);
	// What was found may be an older version of it.
	if (is_writable && symbol && libc.base + symbol->st_value == (uintptr_t)function)
		symbol->st_value = (uintptr_t)replacement - libc.base;
}

void libc_end_redirecting(void)
{
	if (is_writable)
		tables_protect_symbols(&libc);
}

// libc keeps it in a private thread-local variable, at a known distance from errno.
static void *exchange_dlerror(void *pending)
{
	const ElfW(Sym) *wanted = tables_find(&libc, "__libc_dlerror_result"),
	                *known = tables_find(&libc, "errno");
	if (!wanted || !known)
		return NULL;
	void **variable = (void **)((uintptr_t)&errno - known->st_value + wanted->st_value);
	return __atomic_exchange_n(variable, pending, __ATOMIC_RELAXED);
}

void *libc_set_dlerror_aside(void)
{
	return exchange_dlerror(NULL);
}

void libc_restore_dlerror(void *pending)
{
	// The second call frees the agent's own message.
	if (dlerror())
		dlerror();
	exchange_dlerror(pending);
}
