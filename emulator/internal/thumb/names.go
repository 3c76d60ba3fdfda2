package thumb

import (
	"strconv"
	"strings"
)

// mnemonics spells each operation. A # stands for the width of a fixed-point number.
var mnemonics = [NumOps]string{
	Undefined: "undefined", Coprocessor: "coprocessor", AND: "and", EOR: "eor", ORR: "orr", ORN: "orn",
	BIC: "bic", ADD: "add", ADC: "adc", SUB: "sub", SBC: "sbc", RSB: "rsb", MOV: "mov", MVN: "mvn",
	TST: "tst", TEQ: "teq", CMP: "cmp", CMN: "cmn", ADR: "adr", MOVT: "movt", LSL: "lsl", LSR: "lsr",
	ASR: "asr", ROR: "ror", BFC: "bfc", BFI: "bfi", SBFX: "sbfx", UBFX: "ubfx", CLZ: "clz", RBIT: "rbit",
	REV: "rev", REV16: "rev16", REVSH: "revsh", SXTB: "sxtb", SXTH: "sxth", UXTB: "uxtb", UXTH: "uxth",
	SSAT: "ssat", USAT: "usat", MUL: "mul", MLA: "mla", MLS: "mls", SMULL: "smull", UMULL: "umull",
	SMLAL: "smlal", UMLAL: "umlal", SDIV: "sdiv", UDIV: "udiv", SXTB16: "sxtb16", UXTB16: "uxtb16",
	SXTAB: "sxtab", SXTAH: "sxtah", SXTAB16: "sxtab16", UXTAB: "uxtab", UXTAH: "uxtah", UXTAB16: "uxtab16",
	PKHBT: "pkhbt", PKHTB: "pkhtb", SSAT16: "ssat16", USAT16: "usat16", QADD: "qadd", QSUB: "qsub",
	QDADD: "qdadd", QDSUB: "qdsub", SEL: "sel", USAD8: "usad8", USADA8: "usada8", SADD16: "sadd16",
	SASX: "sasx", SSAX: "ssax", SSUB16: "ssub16", SADD8: "sadd8", SSUB8: "ssub8", QADD16: "qadd16",
	QASX: "qasx", QSAX: "qsax", QSUB16: "qsub16", QADD8: "qadd8", QSUB8: "qsub8", SHADD16: "shadd16",
	SHASX: "shasx", SHSAX: "shsax", SHSUB16: "shsub16", SHADD8: "shadd8", SHSUB8: "shsub8", UADD16: "uadd16",
	UASX: "uasx", USAX: "usax", USUB16: "usub16", UADD8: "uadd8", USUB8: "usub8", UQADD16: "uqadd16",
	UQASX: "uqasx", UQSAX: "uqsax", UQSUB16: "uqsub16", UQADD8: "uqadd8", UQSUB8: "uqsub8",
	UHADD16: "uhadd16", UHASX: "uhasx", UHSAX: "uhsax", UHSUB16: "uhsub16", UHADD8: "uhadd8",
	UHSUB8: "uhsub8", SMULBB: "smulbb", SMULBT: "smulbt", SMULTB: "smultb", SMULTT: "smultt",
	SMLABB: "smlabb", SMLABT: "smlabt", SMLATB: "smlatb", SMLATT: "smlatt", SMULWB: "smulwb",
	SMULWT: "smulwt", SMLAWB: "smlawb", SMLAWT: "smlawt", SMUAD: "smuad", SMUADX: "smuadx", SMUSD: "smusd",
	SMUSDX: "smusdx", SMLAD: "smlad", SMLADX: "smladx", SMLSD: "smlsd", SMLSDX: "smlsdx", SMMUL: "smmul",
	SMMULR: "smmulr", SMMLA: "smmla", SMMLAR: "smmlar", SMMLS: "smmls", SMMLSR: "smmlsr", SMLALBB: "smlalbb",
	SMLALBT: "smlalbt", SMLALTB: "smlaltb", SMLALTT: "smlaltt", SMLALD: "smlald", SMLALDX: "smlaldx",
	SMLSLD: "smlsld", SMLSLDX: "smlsldx", UMAAL: "umaal", LDR: "ldr", LDRB: "ldrb", LDRH: "ldrh",
	LDRSB: "ldrsb", LDRSH: "ldrsh", LDRD: "ldrd", STR: "str", STRB: "strb", STRH: "strh", STRD: "strd",
	LDREX: "ldrex", LDREXB: "ldrexb", LDREXH: "ldrexh", STREX: "strex", STREXB: "strexb", STREXH: "strexh",
	LDM: "ldmia", LDMDB: "ldmdb", STM: "stmia", STMDB: "stmdb", PUSH: "push", POP: "pop", B: "b", BL: "bl",
	BX: "bx", BLX: "blx", CBZ: "cbz", CBNZ: "cbnz", TBB: "tbb", TBH: "tbh", NOP: "nop", YIELD: "yield",
	WFE: "wfe", WFI: "wfi", SEV: "sev", DBG: "dbg", PLD: "pld", PLI: "pli", IT: "it", SVC: "svc",
	BKPT: "bkpt", UDF: "udf", CPS: "cps", MRS: "mrs", MSR: "msr", CLREX: "clrex", DMB: "dmb", DSB: "dsb",
	ISB: "isb", VADD: "vadd.f32", VSUB: "vsub.f32", VMUL: "vmul.f32", VNMUL: "vnmul.f32", VDIV: "vdiv.f32",
	VMLA: "vmla.f32", VMLS: "vmls.f32", VNMLA: "vnmla.f32", VNMLS: "vnmls.f32", VFMA: "vfma.f32",
	VFMS: "vfms.f32", VFNMA: "vfnma.f32", VFNMS: "vfnms.f32", VMOV: "vmov.f32", VABS: "vabs.f32",
	VNEG: "vneg.f32", VSQRT: "vsqrt.f32", VCMP: "vcmp.f32", VCMPE: "vcmpe.f32", VCVTToS32: "vcvt.s32.f32",
	VCVTToU32: "vcvt.u32.f32", VCVTRToS32: "vcvtr.s32.f32", VCVTRToU32: "vcvtr.u32.f32",
	VCVTFromS32: "vcvt.f32.s32", VCVTFromU32: "vcvt.f32.u32", VCVTToFixedS: "vcvt.s#.f32",
	VCVTToFixedU: "vcvt.u#.f32", VCVTFromFixedS: "vcvt.f32.s#", VCVTFromFixedU: "vcvt.f32.u#",
	VCVTBToHalf: "vcvtb.f16.f32", VCVTTToHalf: "vcvtt.f16.f32", VCVTBFromHalf: "vcvtb.f32.f16",
	VCVTTFromHalf: "vcvtt.f32.f16", VMOVToCore: "vmov", VMOVFromCore: "vmov", VMRS: "vmrs", VMSR: "vmsr",
	VLDR: "vldr", VSTR: "vstr", VLDM: "vldmia", VLDMDB: "vldmdb", VSTM: "vstmia", VSTMDB: "vstmdb",
	VPUSH: "vpush", VPOP: "vpop",
}

// String returns the mnemonic.
func (op Op) String() string { return mnemonics[op] }

// String returns the register's name.
func (r Reg) String() string {
	if r < SP {
		return "r" + strconv.Itoa(int(r))
	}
	return [...]string{"sp", "lr", "pc", "none"}[r-SP]
}

// String returns the set as a register list.
func (s RegSet) String() string {
	var list []string
	for r := range NoReg {
		if s.Has(r) {
			list = append(list, r.String())
		}
	}
	return "{" + strings.Join(list, ", ") + "}"
}

// String returns the register's name.
func (r SReg) String() string { return "s" + strconv.Itoa(int(r)) }

// String returns the shift's mnemonic.
func (s Shift) String() string { return [...]string{"lsl", "lsr", "asr", "ror", "rrx"}[s] }

// String returns the condition's suffix.
func (c Cond) String() string {
	return [...]string{"eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"}[c]
}

// specialRegisters names the registers of MRS and MSR by their SYSm (B5.1.1).
var specialRegisters = [...]string{
	0: "APSR", 1: "IAPSR", 2: "EAPSR", 3: "XPSR", 5: "IPSR", 6: "EPSR", 7: "IEPSR", 8: "MSP", 9: "PSP",
	16: "PRIMASK", 17: "BASEPRI", 18: "BASEPRI_MAX", 19: "FAULTMASK", 20: "CONTROL",
}

func specialRegister(sysm uint32) string {
	if int(sysm) < len(specialRegisters) && specialRegisters[sysm] != "" {
		return specialRegisters[sysm]
	}
	return immediate(sysm)
}
