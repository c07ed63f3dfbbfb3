#include "code/survey.h"

#include "base/key_sort.h"
#include "base/word_map.h"
#include "code/callee.h"

enum {
	MAX_BODY_BYTES = 256 * 1024,
	MAX_ROUNDS = 6,
};

// A place that a jump may lead to.
struct label {
	uint64_t address;
	struct machine *machine; // NULL until reached
	bool changed;
};

struct survey {
	struct body *body;
	GArray *labels;          // struct label, by address once all are found
	struct word_map numbers; // address -> 1 + the label's index
	GArray *cases;           // addresses that only an indirect jump can reach
	struct machine dispatch; // covers all indirect jumps; its body is NULL before the first
	bool changed;
};

static void clear_label(void *label)
{
	g_free(((struct label *)label)->machine);
}

static bool add_label(struct survey *survey, uint64_t address)
{
	guint fresh = survey->labels->len + 1;
	return extents_find(survey->body->extents, address) &&
	       word_map_intern(&survey->numbers, address, fresh) == fresh &&
	       g_array_append_vals(survey->labels, &(struct label){.address = address}, 1);
}

static bool falls_through(const struct instruction *instruction)
{
	return instruction->flow != FLOW_JUMP && instruction->flow != FLOW_RETURN &&
	       instruction->flow != FLOW_TRAP;
}

static void find_labels(struct survey *survey)
{
	struct body *body = survey->body;
	g_autoptr(GArray) stranded = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	add_label(survey, body->entry);
	for (guint i = 0; i < body->extents->len; i++) {
		struct extent extent = g_array_index(body->extents, struct extent, i);
		bool reachable = true;
		for (uint64_t address = extent.start; address < extent.end;) {
			const struct instruction *instruction =
			        code_instruction(body->code, address);
			if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH)
				add_label(survey, instruction->target);
			if (instruction->flow != FLOW_PADDING) {
				if (!reachable)
					g_array_append_val(stranded, address);
				reachable = falls_through(instruction);
			}
			address += instruction->length;
		}
	}
	for (guint i = 0; i < stranded->len; i++)
		if (add_label(survey, g_array_index(stranded, uint64_t, i)))
			g_array_append_val(survey->cases, g_array_index(stranded, uint64_t, i));
	key_sort(survey->labels, NULL);
	word_map_clear(&survey->numbers);
	for (guint i = 0; i < survey->labels->len; i++)
		word_map_intern(&survey->numbers,
		                g_array_index(survey->labels, struct label, i).address, i + 1);
}

// False if there is no label at address.
static bool reach(struct survey *survey, uint64_t address, const struct machine *machine)
{
	uint64_t number = word_map_get(&survey->numbers, address);
	if (!number)
		return false;
	struct label *label = &g_array_index(survey->labels, struct label, number - 1);
	if (label->machine) {
		label->changed |= machine_join(label->machine, machine);
	} else {
		label->machine = g_memdup2(machine, sizeof(*machine));
		label->machine->address = address;
		label->changed = true;
	}
	survey->changed |= label->changed;
	return true;
}

static void reach_cases(struct survey *survey, const struct machine *machine)
{
	if (!survey->dispatch.body)
		survey->dispatch = *machine;
	else if (!machine_join(&survey->dispatch, machine))
		return;
	for (guint i = 0; i < survey->cases->len; i++)
		reach(survey, g_array_index(survey->cases, uint64_t, i), &survey->dispatch);
}

static void pass_call(struct machine *machine, const struct instruction *call)
{
	struct body *body = machine->body;
	void *return_address = GSIZE_TO_POINTER(call->address + call->length);
	if (g_hash_table_contains(body->code->binary->return_addresses, return_address))
		g_hash_table_insert(body->surveyed, return_address,
		                    g_memdup2(machine, sizeof(*machine)));
	machine_return_from(machine, code_callee(body->code, machine_target(machine, call)),
	                    body->code->architecture->call_clobbers);
}

static void run_from_label(struct survey *survey, struct label *label)
{
	label->changed = false;
	struct machine machine = *label->machine;
	for (uint64_t next = label->address; extents_find(survey->body->extents, next);) {
		const struct instruction *instruction = code_instruction(survey->body->code, next);
		next += instruction->length;
		machine_execute(&machine, instruction, NULL, NULL);
		if (instruction->flow == FLOW_CALL)
			pass_call(&machine, instruction);
		if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH)
			reach(survey, instruction->target, &machine);
		if (instruction->flow == FLOW_JUMP && !instruction->target)
			reach_cases(survey, &machine);
		if (!falls_through(instruction) || reach(survey, next, &machine))
			break;
	}
}

static void survey_body(struct body *body)
{
	g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct label));
	g_array_set_clear_func(labels, clear_label);
	g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct survey survey = {.body = body, .labels = labels, .cases = cases};
	find_labels(&survey);
	struct machine machine;
	machine_enter(&machine, body);
	reach(&survey, body->entry, &machine);
	for (int round = 0; survey.changed && round < MAX_ROUNDS; round++) {
		survey.changed = false;
		for (guint i = 0; i < labels->len; i++)
			if (g_array_index(labels, struct label, i).changed)
				run_from_label(&survey, &g_array_index(labels, struct label, i));
	}
	word_map_clear(&survey.numbers);
}

bool survey_before_call(struct machine *machine, struct body *body, uint64_t return_address)
{
	if (!body->surveyed)
		body->surveyed = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	// A survey keeps only the calls that are named, and a running program adds more.
	guint named_calls = g_hash_table_size(body->code->binary->return_addresses);
	if (body->surveyed_calls != named_calls && body_bytes(body) <= MAX_BODY_BYTES &&
	    !g_hash_table_contains(body->surveyed, GSIZE_TO_POINTER(return_address))) {
		body->surveyed_calls = named_calls;
		survey_body(body);
	}
	const struct machine *found =
	        g_hash_table_lookup(body->surveyed, GSIZE_TO_POINTER(return_address));
	if (found)
		*machine = *found;
	return found;
}
