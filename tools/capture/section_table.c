// Every section of a finished capture. docs/formats.md lists their fields.
#include "capture/bounds.h"
#include "capture/mapping_buckets.h"
#include "capture/section.h"
#include "capture/section_account.h"
#include "capture/section_contents.h"
#include "capture/section_timeline.h"

static void module_warning(struct codec *codec, void *module)
{
	codec_string(codec, &((struct module *)module)->warning);
}

static void member_facts(struct codec *codec, struct member *member)
{
	CODEC_NUMBER(codec, member->value, VALUE_POINTER);
	codec_string(codec, &member->target);
	codec_string(codec, &member->file);
	CODEC_NUMBER(codec, member->line, UINT32_MAX);
	CODEC_NUMBER(codec, member->position, UINT32_MAX);
	CODEC_NUMBER(codec, member->access, UINT8_MAX);
	CODEC_NUMBER(codec, member->has_alignas, true);
	CODEC_NUMBER(codec, member->is_undescribed, true);
}

static void type_facts(struct codec *codec, void *object)
{
	struct type *type = object;
	CODEC_NUMBER(codec, type->language, LANGUAGE_OTHER);
	CODEC_NUMBER(codec, type->lends_tail, true);
	CODEC_NUMBER(codec, type->has_destructor, true);
	CODEC_NUMBER(codec, type->is_irregular, true);
	CODEC_NUMBER(codec, type->has_alignas, true);
	codec_string(codec, &type->tag);
	codec_string(codec, &type->unit);
	for (guint i = 0; i < type->members->len; i++)
		member_facts(codec, &g_array_index(type->members, struct member, i));
}

static void process_end(struct codec *codec, void *object)
{
	struct process *process = object;
	CODEC_NUMBER(codec, process->end_known, 1);
	CODEC_NUMBER(codec, process->signal, MAX_SIGNAL);
	CODEC_NUMBER(codec, process->private_bytes, UINT64_C(1) << 56);
	for (guint i = 0; i < process->summed->len; i++)
		CODEC_NUMBER(codec, g_array_index(process->summed, struct summed_process, i).signal,
		             MAX_SIGNAL);
}

static void process_running(struct codec *codec, void *process)
{
	CODEC_NUMBER(codec, ((struct process *)process)->was_running, true);
}

static void process_borrowing(struct codec *codec, void *object)
{
	struct process *process = object;
	codec_process(codec, &process->lender);
	if (!process->lender)
		return;
	if (codec->mode != CODEC_WRITE)
		process->lender->lends = true;
	CODEC_NUMBER(codec, process->borrowed_peak_bytes, (uint64_t)LIMIT_WEIGHT);
	for (guint i = 0, count = codec_list(codec, process->unborrowed_stacks); i < count; i++)
		codec_stack(codec, &g_array_index(process->unborrowed_stacks, uint32_t, i));
}

static void process_pages(struct codec *codec, void *object)
{
	CODEC_NUMBER(codec, ((struct process *)object)->page_bytes, UINT32_MAX);
}

static void process_audit(struct codec *codec, void *object)
{
	struct process *process = object;
	CODEC_NUMBER(codec, process->audit, AUDIT_COUNTED);
	codec_string(codec, &process->audit_caveats);
}

static void listed_class(struct codec *codec, void *object)
{
	struct type *type = object;
	CODEC_NUMBER(codec, type->size_source, SIZE_HIDDEN);
	CODEC_NUMBER(codec, type->slid_start, LIMIT_TYPE_BYTES);
}

static void bucket_unsized(struct codec *codec, void *bucket)
{
	CODEC_NUMBER(codec, ((struct bucket *)bucket)->unsized, true);
}

const struct section sections[] = {
        {"AUDT", SECTION_OF_PROCESS, process_audit},
        {"LIST", SECTION_OF_TYPE, listed_class},
        {"PAGE", SECTION_OF_PROCESS, process_pages},
        {"TIME", SECTION_OF_PROCESS, section_timeline},
        {"BORR", SECTION_OF_PROCESS, process_borrowing},
        {"PEND", SECTION_OF_PROCESS, process_end},
        {"LIVE", SECTION_OF_PROCESS, process_running},
        {"MAPS", SECTION_OF_PROCESS, section_mappings},
        {"MEMB", SECTION_OF_TYPE, type_facts},
        {"WARN", SECTION_OF_MODULE, module_warning},
        {"WORD", SECTION_OF_TYPE, section_type_by_offset},
        {"READ", SECTION_OF_PROCESS, section_readings},
        {"CTNR", SECTION_OF_PROCESS, section_containers},
        {"ACCT", SECTION_OF_PROCESS, section_accounts},
        {"CONT", SECTION_OF_BUCKET, section_bucket_contents},
        {"UNSZ", SECTION_OF_BUCKET, bucket_unsized},
        {.fields = NULL},
};
