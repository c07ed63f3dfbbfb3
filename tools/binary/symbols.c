#include "binary/symbols.h"

#include "binary/demangler.h"
#include "binary/objc_methods.h"

#include <fnmatch.h>

// Returns whether the file registers Objective-C classes.
static bool read_table(struct symbols *symbols, Elf *elf, Elf_Scn *section,
                       const struct image *image)
{
	const Elf64_Shdr *header = elf64_getshdr(section);
	if (!header || (header->sh_type != SHT_SYMTAB && header->sh_type != SHT_DYNSYM))
		return false;
	symbols->complete |= header->sh_type == SHT_SYMTAB;
	bool objc = false;
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;
	for (int i = 0; gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, header->sh_link, entry.st_name);
		if (!name || !*name)
			continue;
		objc |= g_str_has_prefix(name, "__objc_exec_class") ||
		        g_str_has_prefix(name, "__objc_load");
		if (entry.st_shndx == SHN_UNDEF)
			continue;
		struct symbol symbol = {
		        {entry.st_value, entry.st_value + entry.st_size}, name, NULL};
		if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_size)
			g_array_append_val(symbols->objects, symbol);
		if (GELF_ST_TYPE(entry.st_info) != STT_FUNC &&
		    GELF_ST_TYPE(entry.st_info) != STT_GNU_IFUNC)
			continue;
		if (!entry.st_size)
			symbol.extent = image_function_extent(image, entry.st_value);
		if (symbol.extent.start == entry.st_value)
			g_array_append_val(symbols->functions, symbol);
	}
	return objc;
}

static void add_objc_methods(struct symbols *symbols, struct image *image)
{
	g_autoptr(GArray) methods = objc_methods_read(image);
	for (guint i = 0; i < methods->len; i++) {
		struct objc_method method = g_array_index(methods, struct objc_method, i);
		struct symbol symbol = {method.extent,
		                        g_string_chunk_insert(symbols->strings, method.name), NULL};
		g_array_append_val(symbols->functions, symbol);
	}
}

// Among aliases, the public name has the fewest underscores: strdup, not __GI___strdup.
static size_t obscurity(const char *name)
{
	if (name[0] == '-' || name[0] == '+')
		return 0;
	return strspn(name, "_") * 1000 + strcspn(name, "@");
}

static void keep_best_aliases(GArray *functions)
{
	struct symbol *all = (void *)functions->data;
	guint kept = 0;
	for (guint i = 0; i < functions->len; i++) {
		if (!kept || all[kept - 1].extent.start != all[i].extent.start) {
			all[kept++] = all[i];
			continue;
		}
		struct symbol *best = &all[kept - 1];
		if (obscurity(all[i].name) < obscurity(best->name)) {
			all[i].alias = best->name;
			*best = all[i];
		} else if (strcmp(all[i].name, best->name) != 0) {
			best->alias = all[i].name;
		}
	}
	g_array_set_size(functions, kept);
}

struct symbols *symbols_read(const struct elf_file *binary, const struct elf_file *debug_file,
                             struct image *image)
{
	struct symbols *symbols = g_new0(struct symbols, 1);
	symbols->functions = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	symbols->objects = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	symbols->strings = g_string_chunk_new(4096);
	bool objc = false;
	const struct elf_file *files[] = {binary, debug_file};
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		for (Elf_Scn *section = NULL;
		     files[i] && (section = elf_nextscn(files[i]->elf, section));)
			objc |= read_table(symbols, files[i]->elf, section, image);
	if (objc)
		add_objc_methods(symbols, image);
	extents_sort(symbols->functions);
	keep_best_aliases(symbols->functions);
	extents_sort(symbols->objects);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	g_array_unref(symbols->functions);
	g_array_unref(symbols->objects);
	g_string_chunk_free(symbols->strings);
	g_free(symbols);
}

bool symbol_is_mangled(const char *name)
{
	return g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
}

bool symbol_matches(const char *name, const char *const *patterns)
{
	// fnmatch first converts both to wide characters, so the plain start is compared before.
	while (*patterns && (strncmp(*patterns, name, strcspn(*patterns, "*?[\\")) != 0 ||
	                     fnmatch(*patterns, name, 0)))
		patterns++;
	return *patterns;
}

// _i_Class_Category_selector_, with an underscore for each colon. The form is ambiguous where the
// names have underscores of their own, so the metadata's name is used wherever there is one.
static char *objc_method_name(const char *symbol)
{
	if (!g_str_has_prefix(symbol, "_i_") && !g_str_has_prefix(symbol, "_c_"))
		return NULL;
	const char *class = symbol + 3;
	const char *category = strchr(class + strspn(class, "_"), '_');
	const char *selector = category ? strchr(category + 1, '_') : NULL;
	if (!selector || !selector[1] || !g_ascii_isupper(class[strspn(class, "_")]))
		return NULL;
	g_autofree char *words = g_strdup(selector + 1);
	if (g_str_has_suffix(words, "_"))
		g_strdelimit(words + strspn(words, "_"), "_", ':');
	int category_length = (int)(selector - category - 1);
	return g_strdup_printf("%c[%.*s%s%.*s%s %s]", symbol[1] == 'i' ? '-' : '+',
	                       (int)(category - class), class, category_length ? "(" : "",
	                       category_length, category + 1, category_length ? ")" : "", words);
}

char *symbol_readable_name(const char *name)
{
	// Rust's older mangling has dots of its own, and both demanglers skip a clone's suffix.
	bool mangled = symbol_is_mangled(name);
	g_autofree char *bare =
	        g_strndup(name, strcspn(name, mangled || strchr(name, '[') ? "@" : "@."));
	char *readable = mangled ? cplus_demangle(bare, DMGL_AUTO) : objc_method_name(bare);
	if (!readable)
		return g_strdup(*bare ? bare : name);
	GString *text = g_string_new(readable);
	g_free(readable);
	g_string_replace(text, "[abi:cxx11]", "", 0);
	return g_string_free(text, FALSE);
}

bool symbol_is_folded(const struct symbol *symbol)
{
	if (!symbol->alias)
		return false;
	g_autofree char *name = symbol_readable_name(symbol->name);
	g_autofree char *alias = symbol_readable_name(symbol->alias);
	// A deliberate alias only adds a prefix such as __libc_.
	return strcmp(name, alias) != 0 &&
	       !(symbol->alias[0] == '_' && !symbol_is_mangled(symbol->alias) &&
	         strstr(alias, name));
}
