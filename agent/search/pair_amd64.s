#include "textflag.h"

// Only SSE2, which every amd64 processor has.

// SPREAD fills reg with the byte in AX.
#define SPREAD(reg) \
	IMULL  $0x01010101, AX \
	MOVL   AX, reg         \
	PSHUFD $0, reg, reg

// TEST16 sets a bit of out for each of 16 places at which both probes accept.
#define TEST16(offset, out) \
	MOVOU    offset(SI)(AX*1), X4 \
	MOVOU    offset(DI)(AX*1), X5 \
	POR      X0, X4               \
	POR      X2, X5               \
	PCMPEQB  X1, X4               \
	PCMPEQB  X3, X5               \
	PAND     X5, X4               \
	PMOVMSKB X4, out

// func skipBlocks(x, y []byte, pMask, pValue, qMask, qValue byte) int
TEXT ·skipBlocks(SB), NOSPLIT, $0-64
	MOVBLZX pMask+48(FP), AX
	SPREAD(X0)
	MOVBLZX pValue+49(FP), AX
	SPREAD(X1)
	MOVBLZX qMask+50(FP), AX
	SPREAD(X2)
	MOVBLZX qValue+51(FP), AX
	SPREAD(X3)
	MOVQ    x_base+0(FP), SI
	MOVQ    y_base+24(FP), DI
	MOVQ    x_len+8(FP), CX
	XORQ    AX, AX
	ANDQ    $-32, CX
	JZ      done

block:
	TEST16(0, BX)
	TEST16(16, DX)
	SHLL $16, DX
	ORL  DX, BX
	JNZ  found
	ADDQ $32, AX
	CMPQ AX, CX
	JB   block
	JMP  done

found:
	BSFL BX, BX
	ADDQ BX, AX

done:
	MOVQ AX, ret+56(FP)
	RET
