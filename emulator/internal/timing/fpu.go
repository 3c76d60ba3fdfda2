package timing

import "github.com/embsim/embsim/emulator/internal/thumb"

// Cycles of the operations that take more than one (Cortex-M4 TRM, 7.2.3).
const (
	accumulateCycles = 3
	divideCycles     = 14
)

// A floatSet is a set of singles, s0 in bit 0.
type floatSet uint32

// single returns the set of r alone, which is empty for NoSReg.
func single(r thumb.SReg) floatSet { return 1 << r }

// A floatUse is what an operation asks of the FPU.
type floatUse struct {
	cycles   uint8    // for which no other can start; 0 if it does not use the FPU
	operands floatSet // needed in the first of them
	result   floatSet // ready a cycle after the last
}

// An fpu is the arithmetic in progress.
type fpu struct {
	left   uint8 // cycles until its result can be used, this one included
	result floatSet
}

func (f *fpu) blocks(use floatUse) bool {
	return use.cycles > 0 && (f.left > 1 || use.operands&f.result != 0)
}

func (f *fpu) start(use floatUse) {
	if use.result != 0 {
		*f = fpu{left: use.cycles + 1, result: use.result}
	}
}

func (f *fpu) tick() {
	f.left = countDown(f.left)
	if f.left == 0 {
		f.result = 0
	}
}

func (m Model) describeFloat(op *operation, in *thumb.Inst) {
	use := &op.float
	*use = floatUse{cycles: 1, operands: single(in.Sn) | single(in.Sm)}
	switch in.Op {
	case thumb.VMOV, thumb.VABS, thumb.VNEG, thumb.VMRS, thumb.VMSR, thumb.VLDR, thumb.VLDM, thumb.VLDMDB, thumb.VPOP:
		// Only arithmetic delivers its result late.
	case thumb.VCMP, thumb.VCMPE, thumb.VSTR, thumb.VSTM, thumb.VSTMDB, thumb.VPUSH:
		use.operands |= single(in.Sd)
	case thumb.VMOVToCore:
		op.cycles += oneIf(in.Rt2 != thumb.NoReg)
	case thumb.VMOVFromCore:
		op.cycles += oneIf(in.Rt2 != thumb.NoReg)
		use.operands = 0
	case thumb.VDIV, thumb.VSQRT:
		// The divider works on while integer instructions go by.
		use.cycles, use.result = divideCycles, single(in.Sd)
		if m.ACTLR&disableOutOfOrderFP != 0 {
			op.cycles = divideCycles
		}
	case thumb.VMLA, thumb.VMLS, thumb.VNMLA, thumb.VNMLS, thumb.VFMA, thumb.VFMS, thumb.VFNMA, thumb.VFNMS:
		// The addend is not needed until the product is ready.
		op.cycles = accumulateCycles
		use.cycles = accumulateCycles
		use.result = single(in.Sd)
	default:
		use.result = single(in.Sd)
	}
}
