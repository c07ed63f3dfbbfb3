#include "agent/system/bpf.h"

typedef uint32_t __attribute__((may_alias)) data_word;

struct bpf_state {
	uint32_t accumulator;
	uint32_t index;
	uint32_t memory[BPF_MEMWORDS];
};

static uint32_t load(const struct bpf_state *state, const struct sock_filter *step,
                     const struct seccomp_data *call)
{
	switch (BPF_MODE(step->code)) {
	case BPF_ABS:
		return ((const data_word *)call)[step->k % sizeof *call / sizeof(data_word)];
	case BPF_MEM:
		return state->memory[step->k % BPF_MEMWORDS];
	case BPF_LEN:
		return sizeof *call;
	default:
		return step->k;
	}
}

static uint32_t compute(uint16_t operation, uint32_t left, uint32_t right)
{
	switch (operation) {
	case BPF_ADD:
		return left + right;
	case BPF_SUB:
		return left - right;
	case BPF_MUL:
		return left * right;
	case BPF_DIV:
		return left / right;
	case BPF_AND:
		return left & right;
	case BPF_OR:
		return left | right;
	case BPF_XOR:
		return left ^ right;
	case BPF_LSH:
		return left << right % 32;
	case BPF_RSH:
		return left >> right % 32;
	default:
		return -left;
	}
}

static uint32_t steps_to_skip(const struct sock_filter *step, uint32_t left, uint32_t right)
{
	switch (BPF_OP(step->code)) {
	case BPF_JEQ:
		return left == right ? step->jt : step->jf;
	case BPF_JGT:
		return left > right ? step->jt : step->jf;
	case BPF_JGE:
		return left >= right ? step->jt : step->jf;
	case BPF_JSET:
		return left & right ? step->jt : step->jf;
	default:
		return step->k;
	}
}

uint32_t bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call)
{
	struct bpf_state state = {0};
	for (size_t next = 0; next < length; next++) {
		const struct sock_filter *step = &program[next];
		uint32_t operand = BPF_SRC(step->code) == BPF_X ? state.index : step->k;
		switch (BPF_CLASS(step->code)) {
		case BPF_LD:
			state.accumulator = load(&state, step, call);
			break;
		case BPF_LDX:
			state.index = load(&state, step, call);
			break;
		case BPF_ST:
			state.memory[step->k % BPF_MEMWORDS] = state.accumulator;
			break;
		case BPF_STX:
			state.memory[step->k % BPF_MEMWORDS] = state.index;
			break;
		case BPF_ALU:
			if (BPF_OP(step->code) == BPF_DIV && !operand)
				return SECCOMP_RET_KILL;
			state.accumulator = compute(BPF_OP(step->code), state.accumulator, operand);
			break;
		case BPF_JMP:
			next += steps_to_skip(step, state.accumulator, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(step->code) == BPF_A ? state.accumulator : step->k;
		default:
			if (BPF_MISCOP(step->code) == BPF_TAX)
				state.index = state.accumulator;
			else
				state.accumulator = state.index;
		}
	}
	return SECCOMP_RET_KILL;
}
