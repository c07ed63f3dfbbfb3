#include "report/safe_text.h"

#include <stdbool.h>
#include <string.h>

// Format characters include those that reverse the direction of text.
static bool is_control(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);
	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
	       type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *safe_text(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
	GString *safe = g_string_sized_new(strlen(valid));
	for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
		gunichar character = g_utf8_get_char(next);
		if (is_control(character))
			g_string_append_printf(safe, character < 0x80 ? "\\x%02x" : "\\u%04x",
			                       character);
		else
			g_string_append_unichar(safe, character);
	}
	return g_string_free(safe, false);
}

static int character_width(const char *text)
{
	gunichar character = g_utf8_get_char(text);
	if (g_unichar_iszerowidth(character))
		return 0;
	return g_unichar_iswide(character) ? 2 : 1;
}

int safe_text_width(const char *safe)
{
	int cells = 0;
	for (; *safe; safe = g_utf8_next_char(safe))
		cells += character_width(safe);
	return cells;
}

char *safe_text_fit(const char *text, int cells)
{
	g_autofree char *safe = safe_text(text);
	if (safe_text_width(safe) <= cells)
		return g_steal_pointer(&safe);
	const char *gap = cells > 2 ? ".." : "";
	int room = cells - (int)strlen(gap);
	const char *head = safe;
	for (int tail_room = room / 2; room - character_width(head) >= tail_room;) {
		room -= character_width(head);
		head = g_utf8_next_char(head);
	}
	const char *tail = safe + strlen(safe);
	while (tail > head && character_width(g_utf8_prev_char(tail)) <= room) {
		tail = g_utf8_prev_char(tail);
		room -= character_width(tail);
	}
	return g_strdup_printf("%.*s%s%s", (int)(head - safe), safe, gap, tail);
}
