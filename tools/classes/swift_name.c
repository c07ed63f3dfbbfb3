#include "classes/swift_name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define PREFIX "_Tt"

// A length, and that many characters. The name may be NULL, to drop them.
static bool take_word(const char **at, GString *name)
{
	char *word = NULL;
	guint64 length = g_ascii_isdigit(**at) ? g_ascii_strtoull(*at, &word, 10) : 0;
	if (!length || length > strlen(word))
		return false;
	if (name)
		g_string_append_len(name, word, (gssize)length);
	*at = word + length;
	return true;
}

// A letter for the class and for each class, struct or enum around it; then the module, and those
// types from the outermost. A private one begins with P and a word that stands for its file.
char *swift_name_demangle(const char *mangled)
{
	if (!g_str_has_prefix(mangled, PREFIX "C"))
		return NULL;
	size_t types = strspn(mangled + strlen(PREFIX), "CVO");
	const char *at = mangled + strlen(PREFIX) + types;
	g_autoptr(GString) name = g_string_new(NULL);
	if (*at == 's') {
		g_string_append(name, "Swift");
		at++;
	} else if (!take_word(&at, name)) {
		return NULL;
	}
	for (; types; types--) {
		bool is_private = *at == 'P';
		at += is_private;
		if ((is_private && !take_word(&at, NULL)) ||
		    !take_word(&at, g_string_append_c(name, '.')))
			return NULL;
	}
	return *at ? NULL : g_strdup(name->str);
}
