package thumb

import "math/bits"

// transfers gives the part of an Access that the operation alone decides.
var transfers = [NumOps]Access{
	LDR:    {Count: 1, Size: 4},
	LDRB:   {Count: 1, Size: 1},
	LDRH:   {Count: 1, Size: 2},
	LDRSB:  {Count: 1, Size: 1, Signed: true},
	LDRSH:  {Count: 1, Size: 2, Signed: true},
	LDRD:   {Count: 2, Size: 4, Aligned: true},
	STR:    {Count: 1, Size: 4, Store: true},
	STRB:   {Count: 1, Size: 1, Store: true},
	STRH:   {Count: 1, Size: 2, Store: true},
	STRD:   {Count: 2, Size: 4, Store: true, Aligned: true},
	LDREX:  {Count: 1, Size: 4, Aligned: true, Exclusive: true},
	LDREXB: {Count: 1, Size: 1, Aligned: true, Exclusive: true},
	LDREXH: {Count: 1, Size: 2, Aligned: true, Exclusive: true},
	STREX:  {Count: 1, Size: 4, Store: true, Aligned: true, Exclusive: true},
	STREXB: {Count: 1, Size: 1, Store: true, Aligned: true, Exclusive: true},
	STREXH: {Count: 1, Size: 2, Store: true, Aligned: true, Exclusive: true},
	LDM:    {Size: 4, Aligned: true},
	LDMDB:  {Size: 4, Aligned: true},
	POP:    {Size: 4, Aligned: true},
	STM:    {Size: 4, Store: true, Aligned: true},
	STMDB:  {Size: 4, Store: true, Aligned: true},
	PUSH:   {Size: 4, Store: true, Aligned: true},
	TBB:    {Count: 1, Size: 1},
	TBH:    {Count: 1, Size: 2},
	PLD:    {Size: 1},
	PLI:    {Size: 1},
	VLDR:   {Count: 1, Size: 4, Aligned: true},
	VSTR:   {Count: 1, Size: 4, Store: true, Aligned: true},
	VLDM:   {Size: 4, Aligned: true},
	VLDMDB: {Size: 4, Aligned: true},
	VPOP:   {Size: 4, Aligned: true},
	VSTM:   {Size: 4, Store: true, Aligned: true},
	VSTMDB: {Size: 4, Store: true, Aligned: true},
	VPUSH:  {Size: 4, Store: true, Aligned: true},
}

func (in *Inst) setAccess(f *fields, t trait) {
	a := &in.Access
	*a = transfers[in.Op]
	if a.Size == 0 {
		return
	}
	a.Literal = t&literal != 0
	a.Unprivileged = t&unprivileged != 0
	a.Writeback = f.get('w') != 0 || t&writeback != 0

	switch in.Op {
	case LDM, LDMDB, STM, STMDB, PUSH, POP:
		a.Count = uint8(bits.OnesCount16(uint16(in.List)))
		if in.Size == 2 && in.Op == LDM {
			a.Writeback = !in.List.Has(in.Rn)
		}
		in.setBlock(4 * uint32(a.Count))
	case VLDM, VLDMDB, VSTM, VSTMDB, VPUSH, VPOP:
		a.Count = uint8(in.Imm)
		if in.Double {
			a.Count &^= 1 // an odd count steps over a word that it does not move
		}
		in.setBlock(4 * in.Imm)
		in.Imm = 0
	case TBB, TBH:
		in.Amount = a.Size - 1
		if a.Literal {
			a.Offset = in.Addr + 4
		}
	default:
		if in.Double {
			a.Count = 2
		}
		if !f.cleared('p') {
			a.Offset = in.Imm
		}
		if a.Literal {
			a.Offset += in.alignedPC()
		}
		if a.Writeback {
			a.Step = in.Imm
		}
	}
}

// setBlock places a block of so many bytes above or below the base.
func (in *Inst) setBlock(size uint32) {
	switch in.Op {
	case LDMDB, STMDB, PUSH, VLDMDB, VSTMDB, VPUSH:
		size = -size
		in.Access.Offset = size
	default:
	}
	if in.Access.Writeback {
		in.Access.Step = size
	}
}
