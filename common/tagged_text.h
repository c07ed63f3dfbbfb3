// The strings that Apple's Foundation keeps in a tagged pointer: 8 bits a character up to 7, then
// 6 bits up to 9 and 5 bits up to 11, as an index into an alphabet.
#pragma once

#include <stdbool.h>
#include <string.h>

#define TAGGED_TEXT_ALPHABET "eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX"
// An index path has room for so many indexes of so many bits.
#define TAGGED_PATH_MAX_LENGTH 4
#define TAGGED_PATH_INDEX_BITS 13

#define TAGGED_TEXT_MAX_LENGTH 11

static inline unsigned tagged_text_character_bits(unsigned length)
{
	return length <= 7 ? 8 : length <= 9 ? 6 : 5;
}

static inline bool tagged_text_allows(unsigned length, unsigned char character)
{
	unsigned bits = tagged_text_character_bits(length);
	return bits == 8 ? character < 0x80
	                 : memchr(TAGGED_TEXT_ALPHABET, character, 1U << bits) != NULL;
}
