#include "code/instruction.h"

#include <elf.h>

// The halves of xmm0 to xmm7 follow the general registers: compilers pair up pointer stores there.
enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	FIRST_LANE,
	FOLLOWED_VECTORS = 8,
};

#define WIDTHS(number, ...) WIDTHS_OF(number + 1, __VA_ARGS__)
#define WIDTHS_OF(entry, quad, dword, word, byte) \
	[X86_REG_##quad] = entry, [X86_REG_##dword] = entry, [X86_REG_##word] = entry, \
	[X86_REG_##byte] = entry
#define NUMBERED(name) WIDTHS(name, name, name##D, name##W, name##B)

static const uint8_t general_registers_from_one[X86_REG_ENDING] = {
        WIDTHS(RAX, RAX, EAX, AX, AL),
        WIDTHS(RDX, RDX, EDX, DX, DL),
        WIDTHS(RCX, RCX, ECX, CX, CL),
        WIDTHS(RBX, RBX, EBX, BX, BL),
        WIDTHS(RSI, RSI, ESI, SI, SIL),
        WIDTHS(RDI, RDI, EDI, DI, DIL),
        WIDTHS(RBP, RBP, EBP, BP, BPL),
        WIDTHS(RSP, RSP, ESP, SP, SPL),
        NUMBERED(R8),
        NUMBERED(R9),
        NUMBERED(R10),
        NUMBERED(R11),
        NUMBERED(R12),
        NUMBERED(R13),
        NUMBERED(R14),
        NUMBERED(R15),
};

// For a vector register, its low lane.
static int register_number(unsigned name)
{
	const unsigned vectors[] = {X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0};
	for (size_t i = 0; i < sizeof(vectors) / sizeof(*vectors); i++)
		if (name - vectors[i] < FOLLOWED_VECTORS)
			return FIRST_LANE + 2 * (int)(name - vectors[i]);
	return general_registers_from_one[name] - 1;
}

static int register_of(const cs_x86_op *operand)
{
	return operand->type == X86_OP_REG ? register_number(operand->reg) : REGISTER_NONE;
}

static bool is_general(const cs_x86_op *operand)
{
	return register_of(operand) != REGISTER_NONE && register_of(operand) < FIRST_LANE;
}

static struct sum address_of(struct instruction *out, const cs_x86_op *operand, int offset)
{
	const x86_op_mem *memory = &operand->mem;
	if (memory->segment == X86_REG_GS) {
		instruction_forget(out, register_mask(REGISTER_SCRATCH));
		return sum_of(REGISTER_SCRATCH, 0);
	}
	int64_t segment = memory->segment == X86_REG_FS ? THREAD_POINTER : 0;
	out->is_movable &= memory->base != X86_REG_RIP;
	if (memory->base == X86_REG_RIP)
		return sum_of(REGISTER_NONE,
		              (int64_t)(out->address + out->length + memory->disp + offset));
	return (struct sum){(int8_t)register_number(memory->base),
	                    (int8_t)register_number(memory->index), memory->scale,
	                    segment + memory->disp + offset};
}

// Copies one lane of any operand into a register.
static void read_into(struct instruction *out, int target, const cs_x86_op *operand, int lane)
{
	int bytes = operand->size < 8 ? operand->size : 8;
	if (operand->type == X86_OP_IMM)
		instruction_add(out, STEP_SET, target, 8, sum_of(REGISTER_NONE, operand->imm));
	else if (operand->type == X86_OP_MEM)
		instruction_add(out, STEP_LOAD, target, bytes, address_of(out, operand, 8 * lane));
	else if (register_of(operand) == REGISTER_NONE || bytes < 4)
		instruction_forget(out, register_mask(target));
	else
		instruction_add(out, STEP_SET, target, bytes,
		                sum_of(register_of(operand) + lane, 0));
}

// The register that holds a lane of the operand, which may be the scratch one.
static int in_register(struct instruction *out, const cs_x86_op *operand, int lane)
{
	if (register_of(operand) != REGISTER_NONE)
		return register_of(operand) + lane;
	read_into(out, REGISTER_SCRATCH, operand, lane);
	return REGISTER_SCRATCH;
}

static void move_lane(struct instruction *out, const cs_x86_op *to, int to_lane,
                      const cs_x86_op *from, int from_lane)
{
	if (to->type == X86_OP_MEM) {
		struct sum address = address_of(out, to, 8 * to_lane);
		if (address.base != REGISTER_SCRATCH)
			instruction_add(out, STEP_STORE, in_register(out, from, from_lane),
			                to->size < 8 ? to->size : 8, address);
	} else if (register_of(to) != REGISTER_NONE) {
		read_into(out, register_of(to) + to_lane, from, from_lane);
	}
}

// The VEX forms have one more operand, so sources are counted from the end.
static bool decode_move(struct instruction *out, unsigned id, const cs_x86 *x86)
{
	const cs_x86_op *to = &x86->operands[0];
	const cs_x86_op *first = &x86->operands[x86->op_count - 2];
	const cs_x86_op *last = &x86->operands[x86->op_count - 1];
	switch (id) {
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVSXD:
	case X86_INS_MOVZX:
	case X86_INS_MOVSX:
	case X86_INS_MOVQ:
	case X86_INS_VMOVQ:
	case X86_INS_MOVD:
		if (to->type == X86_OP_REG && to->size < 4)
			return false;
		move_lane(out, to, 0, last, 0);
		if (register_of(to) >= FIRST_LANE)
			instruction_forget(out, register_mask(register_of(to) + 1));
		return true;
	case X86_INS_MOVUPS:
	case X86_INS_MOVAPS:
	case X86_INS_MOVDQU:
	case X86_INS_MOVDQA:
	case X86_INS_VMOVUPS:
	case X86_INS_VMOVAPS:
	case X86_INS_VMOVDQU:
	case X86_INS_VMOVDQA:
		move_lane(out, to, 0, last, 0);
		move_lane(out, to, 1, last, 1);
		return true;
	case X86_INS_MOVHPS:
	case X86_INS_VMOVHPS:
	case X86_INS_PUNPCKLQDQ:
	case X86_INS_VPUNPCKLQDQ:
	case X86_INS_MOVLHPS:
	case X86_INS_VMOVLHPS:
		if (to->type == X86_OP_MEM) {
			move_lane(out, to, 0, last, 1);
			return true;
		}
		move_lane(out, to, 1, last, 0);
		move_lane(out, to, 0, first, 0);
		return true;
	case X86_INS_PINSRQ:
	case X86_INS_VPINSRQ:
		move_lane(out, to, last->imm & 1, first, 0);
		move_lane(out, to, !(last->imm & 1), first - 1, !(last->imm & 1));
		return true;
	default:
		return false;
	}
}

static struct sum scaled(int base, int index, int64_t scale)
{
	return (struct sum){(int8_t)base, (int8_t)index, (int32_t)scale, 0};
}

static bool decode_arithmetic(struct instruction *out, unsigned id, const cs_x86 *x86)
{
	const cs_x86_op *to = &x86->operands[0];
	const cs_x86_op *last = &x86->operands[x86->op_count - 1];
	if (!is_general(to) || to->size < 4)
		return false;
	int target = register_of(to);
	int sign = id == X86_INS_SUB || id == X86_INS_DEC ? -1 : 1;
	bool immediate = last->type == X86_OP_IMM;
	enum step_kind kind = STEP_SET;
	struct sum sum;
	if (id == X86_INS_LEA) {
		sum = address_of(out, last, 0);
	} else if (id == X86_INS_ADD || id == X86_INS_SUB) {
		sum = immediate ? sum_of(target, sign * (int64_t)(int32_t)last->imm)
		                : scaled(target, in_register(out, last, 0), sign);
	} else if (id == X86_INS_INC || id == X86_INS_DEC) {
		sum = sum_of(target, sign);
	} else if ((id == X86_INS_SHL || id == X86_INS_SAL) && immediate && last->imm < 31) {
		sum = scaled(REGISTER_NONE, target, INT64_C(1) << last->imm);
	} else if (id == X86_INS_IMUL && immediate) {
		sum = scaled(REGISTER_NONE, in_register(out, last - 1, 0), last->imm);
	} else if (id == X86_INS_XOR && register_of(last) == target) {
		sum = sum_of(REGISTER_NONE, 0);
	} else if (id == X86_INS_AND && immediate && last->imm < 0) {
		kind = STEP_ALIGN;
		sum = sum_of(target, 0);
	} else if (id >= X86_INS_CMOVA && id <= X86_INS_CMOVS && x86->op_count == 2) {
		kind = STEP_SELECT;
		sum = sum_of(in_register(out, last, 0), 0);
	} else {
		return false;
	}
	instruction_add(out, kind, target, to->size, sum);
	if (id != X86_INS_LEA && kind != STEP_SELECT)
		instruction_add(out, STEP_TEST, REGISTER_NONE, 0, sum);
	return true;
}

static bool decode_test(struct instruction *out, unsigned id, const cs_x86_op *operands)
{
	if (id != X86_INS_TEST && id != X86_INS_CMP)
		return false;
	bool against_zero =
	        id == X86_INS_TEST
	                ? is_general(operands) && register_of(operands) == register_of(operands + 1)
	                : operands[1].type == X86_OP_IMM && !operands[1].imm;
	int tested =
	        against_zero && operands->size == 8 ? in_register(out, operands, 0) : REGISTER_NONE;
	instruction_add(out, STEP_TEST, tested, 8, sum_of(REGISTER_NONE, 0));
	return true;
}

static bool decode_stack(struct instruction *out, unsigned id, const cs_x86_op *operand)
{
	if (id == X86_INS_PUSH) {
		instruction_add(out, STEP_STORE, in_register(out, operand, 0), 8, sum_of(RSP, -8));
		instruction_add(out, STEP_SET, RSP, 8, sum_of(RSP, -8));
		return true;
	}
	if (id == X86_INS_LEAVE)
		instruction_add(out, STEP_SET, RSP, 8, sum_of(RBP, 0));
	else if (id != X86_INS_POP)
		return false;
	instruction_add(out, STEP_LOAD, id == X86_INS_POP ? register_of(operand) : RBP, 8,
	                sum_of(RSP, 0));
	instruction_add(out, STEP_SET, RSP, 8, sum_of(RSP, 8));
	return true;
}

static void decode_other(csh capstone, const cs_insn *source, struct instruction *out)
{
	const cs_x86_op *first = source->detail->x86.operands;
	if (source->detail->x86.op_count && first->type == X86_OP_MEM &&
	    (first->access & CS_AC_WRITE))
		instruction_add(out, STEP_STORE, REGISTER_NONE, first->size,
		                address_of(out, first, 0));
	cs_regs read;
	cs_regs written;
	uint8_t read_count = 0;
	uint8_t written_count = 0;
	cs_regs_access(capstone, source, read, &read_count, written, &written_count);
	// Capstone 4 lacks the access of some operands, and the first is nearly always written.
	uint64_t registers = 0;
	if (source->detail->x86.op_count && first->type == X86_OP_REG &&
	    first->access != CS_AC_READ)
		written[written_count++] = first->reg;
	for (int i = 0; i < written_count; i++) {
		int number = register_number(written[i]);
		registers |= register_mask(number) * (number >= FIRST_LANE ? 3 : 1);
		if (written[i] == X86_REG_EFLAGS)
			instruction_add(out, STEP_TEST, REGISTER_NONE, 0, sum_of(REGISTER_NONE, 0));
	}
	instruction_forget(out, registers);
}

static enum flow flow_of(csh capstone, const cs_insn *source)
{
	switch (source->id) {
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_JMP:
		return FLOW_JUMP;
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_NOP:
		return FLOW_PADDING;
	case X86_INS_UD2:
	case X86_INS_INT3:
	case X86_INS_HLT:
		return FLOW_TRAP;
	default:
		return cs_insn_group(capstone, source, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static void decode(csh capstone, const cs_insn *source, struct instruction *out)
{
	const cs_x86 *x86 = &source->detail->x86;
	unsigned id = source->id;
	out->flow = flow_of(capstone, source);
	out->is_movable = true;
	if (id == X86_INS_JE || id == X86_INS_CMOVE)
		out->condition = CONDITION_ZERO;
	if (id == X86_INS_JNE || id == X86_INS_CMOVNE)
		out->condition = CONDITION_NOT_ZERO;

	if (out->flow == FLOW_CALL || out->flow == FLOW_JUMP || out->flow == FLOW_BRANCH) {
		if (x86->operands[0].type == X86_OP_IMM)
			out->target = x86->operands[0].imm;
		else
			read_into(out, REGISTER_SCRATCH, x86->operands, 0);
	} else if (out->flow == FLOW_NEXT && id != X86_INS_CDQE) {
		bool decoded = decode_stack(out, id, x86->operands) ||
		               decode_test(out, id, x86->operands) ||
		               (x86->op_count >= 2 && decode_move(out, id, x86)) ||
		               (x86->op_count && decode_arithmetic(out, id, x86));
		if (!decoded)
			decode_other(capstone, source, out);
	}
}

const struct architecture architecture_x86_64 = {
        .machine = EM_X86_64,
        .capstone_architecture = CS_ARCH_X86,
        .capstone_mode = CS_MODE_64,
        .general_count = FIRST_LANE,
        .stack_pointer = RSP,
        .frame_pointer = RBP,
        .result = RAX,
        .second_result = RDX,
        .arguments = {RDI, RSI, RDX, RCX, R8, R9},
        .argument_count = 6,
        .return_address_bytes = 8,
        .call_clobbers = UINT32_MAX & ~(1U << RBX | 1U << RBP | 1U << RSP | 15U << R12),
        .call_lengths = (const uint8_t[]){5, 6, 2, 3, 4, 7, 8, 0},
        .decode = decode,
};
