// A loaded object's dynamic symbols and relocations. None of this calls the C library.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tables {
	const ElfW(Phdr) * segments;
	size_t segment_count;
	uintptr_t base;
	ElfW(Sym) * symbols;
	const char *names;
	const uint32_t *gnu_hash;
	const uint32_t *hash; // DT_HASH, whose second word counts the symbols
	struct {
		const ElfW(Rela) * entries;
		size_t count;
	} relocations[2];
};

// A word that the loader has filled, or will fill, with the address of a symbol.
struct import {
	const struct tables *tables;
	const ElfW(Sym) * symbol;
	const char *name;
	void **slot;
};

typedef void import_visitor(const struct import *import, void *context);

struct tables tables_of_object(const struct dl_phdr_info *object);
// Of the shared library that holds the address. Empty if none does.
struct tables tables_of_library_at(const void *address);
// NULL if the object does not define it.
ElfW(Sym) * tables_find(const struct tables *tables, const char *name);
void tables_visit_imports(const struct tables *tables, import_visitor *visit, void *context);
void import_repoint(const struct import *import, void *replacement);

// Around changes to the symbols, which lookups heed from then on.
bool tables_unprotect_symbols(const struct tables *tables);
void tables_protect_symbols(const struct tables *tables);
