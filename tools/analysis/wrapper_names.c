#include "analysis/wrapper_names.h"

#include "common/objc_libraries.h"

#include <string.h>

// Matched without leading underscores, which libraries' internal aliases add.
static const char *const known_functions[] = {
        // C
        "reallocarray",
        "posix_memalign",
        "aligned_alloc",
        "memalign",
        "valloc",
        "pvalloc",
        "libc_reallocarray",
        "wcsdup",
        "asprintf*",
        "vasprintf*",
        "getline",
        "getdelim",
        "IO_getdelim",
        "obstack_*",
        "xreallocarray",
        "xnmalloc",
        "g_malloc*",
        "g_realloc*",
        "g_try_malloc*",
        "g_try_realloc*",
        "g_strdup*",
        "g_strndup",
        "g_memdup*",
        "g_slice_alloc*",
        "g_array_*",
        "g_ptr_array_*",
        "g_byte_array_*",
        "g_hash_table_*",
        "g_string_*",
        // C++ and Rust
        "operator new*",
        "*::operator new*",
        "*::allocate",
        "*::allocate(*",
        "std::*",
        "gnu_cxx::*",
        "cxa_allocate_exception",
        "rust_alloc*",
        "rust_realloc",
        "rdl_*",
        "rustc::__r*",
        "alloc::*",
        "<alloc::*",
        "<std::*",
        "core::*",
        "<core::*",
        "hashbrown::*",
        "<hashbrown::*",
        "<* as alloc::*",
        "<* as <*>::to_vec*",
        "<* as core::alloc::*",
        // Qt, which is mostly installed without debug info
        "QArrayData*",
        "QTypedArrayData<*",
        "QHash<*",
        "QHashPrivate::*",
        "QList<*",
        "QMap<*",
        "QMapData<*",
        "QMapNode<*",
        "QMultiHash<*",
        "QMultiMap<*",
        "QObject::QObject",
        "QSet<*",
        "QVarLengthArray<*",
        "QVector<*",
        "QtPrivate::Q*ArrayOps<*",
        "QByteArray::*",
        "QHashData::*",
        "QListData::*",
        "QMapDataBase::*",
        "QString::*",
        "QStringList::*",
        "QUtf8::*",
        "QtPrivate::QStringList_*",
        "qMallocAligned",
        "qReallocAligned",
        // Objective-C
        "objc_malloc",
        "objc_atomic_malloc",
        "objc_calloc",
        "objc_realloc",
        "objc_alloc*",
        "class_createInstance",
        "object_copy",
        "NSAllocateObject",
        "NSCopyObject",
        "NSZoneMalloc",
        "NSZoneCalloc",
        "NSZoneRealloc",
        "NSAllocateCollectable",
        "NSReallocateCollectable",
        "GSAutoreleasedBuffer",
        "default_malloc",
        "default_realloc",
        "+[* alloc]",
        "+[* allocWithZone:]",
        "copy_helper_block_*",
        "OFAllocMemory",
        "OFAllocZeroedMemory",
        "OFResizeMemory",
        "OFAllocObject",
        "+[* new]",
        "-[* copy]",
        "-[* mutableCopy]",
};

// The layers of runtimes through which all of their mappings go, whatever they are for.
static const char *const mapping_layers[] = {
        // HotSpot
        "os::*",
        "anon_mmap*",
        "reserve_memory*",
        "attempt_map_or_reserve_memory*",
        "map_or_reserve_memory*",
        "commit_expanded*",
        "ReservedSpace::*",
        "VirtualSpace::*",
        // V8
        "v8::base::*",
        "v8::internal::AllocatePages(*",
        "v8::internal::VirtualMemory::*",
};

// Such as my_alloc, checkedMalloc or malloc_or_die, whose words say nothing of what is allocated.
#define GENERIC_WORDS \
	"(_|x|z|e|my|mem|memory|safe|checked|must|try|wrap|wrapper|wrapped|or|die|nofail|raw|sys|" \
	"os|util)*"
#define GENERIC_NAME \
	"^" GENERIC_WORDS "((m|c|re)?alloc(ate)?|(str|strn|mem)dup)" GENERIC_WORDS "(\\(|$)"

// An offset in one of these tells the program's author nothing; its caller does.
static const char *const runtime_modules[] = {
        "libc.so*",     "libstdc++.so*",   "libc++*.so*",
        "libgcc_s.so*", "libglib-2.0.so*", "libQt?Core.so*",
};

static const char *const library_headers[] = {"*/include/c++/*", "*/rustc*/library/*",
                                              "*/rustlib/src/*", "*/QtCore/q*.h"};

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		// GLib compiles the pattern each time, so its first plain part is looked for
		// before.
		const char *plain = patterns[i] + (*patterns[i] == '*');
		if (plain == patterns[i] && *plain != *text)
			continue;
		if (memmem(text, strlen(text), plain, strcspn(plain, "*?")) &&
		    g_pattern_match_simple(patterns[i], text))
			return true;
	}
	return false;
}

#define MATCHES_ANY(text, patterns) matches_any(text, patterns, G_N_ELEMENTS(patterns))

// The name of a C++ template's instance starts with its return type.
static const char *skip_return_type(const char *function)
{
	if (strchr("+-<", *function) || !strchr(function, '<'))
		return function;
	const char *start = function;
	int depth = 0;
	for (const char *next = function; *next && (depth || *next != '('); next++) {
		if (!depth && g_str_has_prefix(next, "operator"))
			break;
		depth += (*next == '<') - (*next == '>');
		if (!depth && *next == ' ')
			start = next + 1;
	}
	return start;
}

static bool is_generic(const char *name)
{
	static GRegex *generic;
	if (g_once_init_enter(&generic))
		g_once_init_leave(&generic, g_regex_new(GENERIC_NAME,
		                                        G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
	return (strcasestr(name, "alloc") || strcasestr(name, "dup")) &&
	       g_regex_match(generic, name, 0, NULL);
}

bool wrapper_is_loader(const struct module *module)
{
	return module && g_str_has_prefix(module->name, "ld-linux");
}

bool wrapper_is_known(const struct module *module, const struct frame *frame)
{
	if (frame->file && MATCHES_ANY(frame->file, library_headers))
		return true;
	if (wrapper_is_loader(module))
		return true;
	if (!frame->function)
		return module && (MATCHES_ANY(module->name, runtime_modules) ||
		                  objc_library_named(module->name));
	const char *name = skip_return_type(frame->function);
	if (g_str_has_prefix(name, "__GI_"))
		name += strlen("__GI_");
	return MATCHES_ANY(name + strspn(name, "_"), known_functions) || is_generic(name);
}

bool wrapper_is_mapping_layer(const struct frame *frame)
{
	return frame->function && MATCHES_ANY(frame->function, mapping_layers);
}

bool wrapper_is_likely(const struct frame *frame)
{
	if (!frame->function)
		return false;
	const char *name = skip_return_type(frame->function);
	g_autofree char *bare = g_ascii_strdown(name, (gssize)strcspn(name, "(<"));
	return strstr(bare, "alloc") || strstr(bare, "strdup") || strstr(bare, "strndup");
}

char *wrapper_family(const struct frame *frame)
{
	static const char *const endings[] = {"malloc", "calloc", "realloc", "alloc"};
	size_t length = frame->function ? strlen(frame->function) : 0;
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		size_t ending = strlen(endings[i]);
		if (length > ending &&
		    g_ascii_strcasecmp(frame->function + length - ending, endings[i]) == 0)
			return g_strndup(frame->function, length - ending);
	}
	return NULL;
}

bool wrapper_is_method(const struct frame *frame)
{
	const char *name = frame->function;
	return name && (name[0] == '-' || name[0] == '+') && name[1] == '[';
}

enum runtime_work wrapper_runtime_work(const struct frame *frame)
{
	static const char *const allocators[] = {"objc_malloc", "objc_atomic_malloc", "objc_calloc",
	                                         "objc_realloc"};
	static const char *const messengers[] = {"objc_msg*", "objc_send_initialize",
	                                         "slowMsgLookup", "objc_slot_lookup*"};
	static const char *const services[] = {"class_createInstance", "object_copy",
	                                       "objc_alloc",           "objc_allocWithZone",
	                                       "objc_alloc_init",      "_Block_*",
	                                       "objc_retain*",         "objc_setProperty*",
	                                       "objc_*Weak*",          "objc_setAssociatedObject",
	                                       "objc_autorelease*",    "objc_sync_enter",
	                                       "objc_exception_*",     "*_copy*List"};
	const char *name = frame->function ?: "";
	return MATCHES_ANY(name, allocators)   ? RUNTIME_ALLOCATES
	       : MATCHES_ANY(name, messengers) ? RUNTIME_SENDS
	       : MATCHES_ANY(name, services)   ? RUNTIME_SERVES
	                                       : RUNTIME_UNKNOWN;
}

// "xml2" for libxml2.so.2, -lxml2 and /usr/lib/libxml2.so. The caller frees it.
static char *library_stem(const char *name)
{
	static const char *const aliases[][2] = {
	        {"foundation", "gnustep-base"}, {"appkit", "gnustep-gui"}, {"objc2", "objc"}};
	g_autofree char *file = g_path_get_basename(name);
	g_autofree char *lower = g_strdelimit(g_strstrip(g_ascii_strdown(file, -1)), " ", '-');
	char *stem = lower + (g_str_has_prefix(lower, "lib")  ? strlen("lib")
	                      : g_str_has_prefix(lower, "-l") ? strlen("-l")
	                                                      : 0);
	char *ending = strstr(stem, ".so") ?: strstr(stem, ".framework");
	if (ending)
		*ending = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		if (g_str_equal(stem, aliases[i][0]))
			return g_strdup(aliases[i][1]);
	return g_strdup(stem);
}

// With or without its folder, prefix, ending and version, in any case.
static bool names_library(const char *name, const struct module *module)
{
	if (!strstr(module->name, ".so") || strstr(name, "+0x"))
		return false;
	if (g_str_has_prefix(name, "lib") && g_pattern_match_simple(name, module->name))
		return true;
	g_autofree char *wanted = library_stem(name), *stem = library_stem(module->name);
	size_t length = strlen(wanted);
	return length && g_str_has_prefix(stem, wanted) &&
	       !stem[length + strspn(stem + length, "-.0123456789")];
}

bool wrapper_is_named(const char *name, const struct module *module, const char *call_name)
{
	const char *function = skip_return_type(call_name);
	g_autofree char *bare = g_strndup(function, strcspn(function, "(<"));
	return g_pattern_match_simple(name, call_name) || g_pattern_match_simple(name, bare) ||
	       (module && (g_str_equal(name, module->name) || g_str_equal(name, module->path) ||
	                   names_library(name, module)));
}
