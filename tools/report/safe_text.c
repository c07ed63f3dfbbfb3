#include "report/safe_text.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Left for each side of the part that tells texts apart.
#define MIN_SIDE_CELLS 3

// Format characters include those that reverse the direction of text.
static bool is_control(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);
	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
	       type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

// Nearly every text is, and so needs no look-up for each character.
static bool is_printable_ascii(const char *text)
{
	while (g_ascii_isprint(*text))
		text++;
	return !*text;
}

char *safe_text(const char *text)
{
	if (text && is_printable_ascii(text))
		return g_strdup(text);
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
	if (g_ascii_isprint(*text))
		return 1;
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

// The bytes that texts which were shortened alike have in common.
struct likeness {
	const char *first;
	size_t head_bytes;
	size_t tail_bytes;
	bool differ;
};

static void add_like(struct likeness *likeness, const char *text)
{
	const char *first = likeness->first;
	size_t head = 0;
	while (text[head] && text[head] == first[head])
		head++;
	const char *end = strchr(text, '\0');
	for (const char *other = strchr(first, '\0');
	     end > text + head && other > first + head && end[-1] == other[-1]; other--)
		end--;
	if (text[head] == first[head])
		return;
	likeness->differ = true;
	likeness->head_bytes = MIN(likeness->head_bytes, head);
	likeness->tail_bytes = MIN(likeness->tail_bytes, strlen(end));
}

static bool is_in_word(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || byte & 0x80;
}

static char *fit_around_difference(const char *safe, const struct likeness *likeness, int cells)
{
	const char *start = safe + likeness->head_bytes;
	const char *end = MAX(start, strchr(safe, '\0') - likeness->tail_bytes);
	while (start > safe && is_in_word(start[-1]) &&
	       (start[0] & 0x80 || end - start < cells / 2))
		start--;
	while (is_in_word(*end) && (*end & 0x80 || end - start < cells / 2))
		end++;
	g_autofree char *head = g_strndup(safe, start - safe);
	g_autofree char *difference = g_strndup(start, end - start);
	g_autofree char *middle = safe_text_fit(difference, MAX(cells - 2 * MIN_SIDE_CELLS, 1));
	int room = MAX(cells - safe_text_width(middle), 0);
	g_autofree char *tail = safe_text_fit(end, room / 2);
	g_autofree char *short_head = safe_text_fit(head, room - safe_text_width(tail));
	return g_strconcat(short_head, middle, tail, NULL);
}

void safe_text_fit_apart(GPtrArray *texts, int cells)
{
	g_autoptr(GHashTable) likenesses =
	        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GPtrArray) whole = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) fitted = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < texts->len; i++) {
		g_ptr_array_add(whole, safe_text(texts->pdata[i]));
		g_ptr_array_add(fitted, safe_text_fit(whole->pdata[i], cells));
		struct likeness *known = g_hash_table_lookup(likenesses, fitted->pdata[i]);
		struct likeness draft = {whole->pdata[i], SIZE_MAX, SIZE_MAX, false};
		if (known)
			add_like(known, whole->pdata[i]);
		else
			g_hash_table_insert(likenesses, fitted->pdata[i],
			                    g_memdup2(&draft, sizeof(draft)));
	}
	for (guint i = 0; i < texts->len; i++) {
		const struct likeness *likeness = g_hash_table_lookup(likenesses, fitted->pdata[i]);
		g_free(texts->pdata[i]);
		texts->pdata[i] = likeness->differ
		                          ? fit_around_difference(whole->pdata[i], likeness, cells)
		                          : g_strdup(fitted->pdata[i]);
	}
}
