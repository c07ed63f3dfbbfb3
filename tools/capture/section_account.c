#include "capture/section_account.h"

// Small enough for the sum over all processes to fit.
#define MAX_BYTES (UINT64_C(1) << 46)
#define MAX_FOOTPRINT_BYTES (UINT64_C(1) << 56)

static void account_fields(struct codec *codec, struct account *account)
{
	for (int part = 0; part < ACCOUNT_PARTS; part++)
		CODEC_NUMBER(codec, account->bytes[part], MAX_BYTES);
	CODEC_NUMBER(codec, account->knows_blocks, true);
	CODEC_NUMBER(codec, account->table_bytes, account->bytes[RESIDENT_PINNED]);
	CODEC_NUMBER(codec, account->top_bytes, account->bytes[RESIDENT_RELEASABLE]);
	CODEC_NUMBER(codec, account->thread_arenas, UINT32_MAX);
	CODEC_NUMBER(codec, account->spread_bytes, MAX_BYTES);
	CODEC_NUMBER(codec, account->drift_bytes, MAX_FOOTPRINT_BYTES);
}

static void reading_fields(struct codec *codec, struct reading *reading)
{
	account_fields(codec, &reading->account);
	uint64_t pinned_left = reading->account.bytes[RESIDENT_PINNED];
	for (guint i = 0; reading->account.knows_blocks && i < reading->contents->len; i++) {
		struct residence *residence =
		        &g_array_index(reading->contents, struct bucket_contents, i).residence;
		CODEC_NUMBER(codec, residence->blocks, UINT32_MAX);
		CODEC_NUMBER(codec, residence->footprint_bytes, MAX_FOOTPRINT_BYTES);
		CODEC_NUMBER(codec, residence->resident_bytes, residence->footprint_bytes);
		pinned_left -= CODEC_NUMBER(codec, residence->pinned_bytes, pinned_left);
		CODEC_NUMBER(codec, residence->pinned_alone_bytes, residence->pinned_bytes);
	}
}

void section_accounts(struct codec *codec, void *object)
{
	struct process *process = object;
	account_fields(codec, &process->highest_account);
	for (int view = 0; view < READ_VIEWS; view++)
		if (process->readings[view])
			reading_fields(codec, process->readings[view]);
}
