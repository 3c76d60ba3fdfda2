package cpu

import "strconv"

// An Exception is an exception number (B1.5.2).
type Exception uint16

// The system exceptions. External interrupts follow them.
const (
	Reset        Exception = 1
	NMI          Exception = 2
	HardFault    Exception = 3
	MemManage    Exception = 4
	BusFault     Exception = 5
	UsageFault   Exception = 6
	SVCall       Exception = 11
	DebugMonitor Exception = 12
	PendSV       Exception = 14
	SysTick      Exception = 15
	FirstIRQ     Exception = 16
)

// IRQ returns the exception of external interrupt n.
func IRQ(n int) Exception { return FirstIRQ + Exception(n) }

// IsFault reports whether e is one of the four fault exceptions.
func (e Exception) IsFault() bool { return HardFault <= e && e <= UsageFault }

func (e Exception) String() string {
	names := [FirstIRQ]string{
		0: "Thread", Reset: "Reset", NMI: "NMI", HardFault: "HardFault", MemManage: "MemManage", BusFault: "BusFault",
		UsageFault: "UsageFault", SVCall: "SVCall", DebugMonitor: "DebugMonitor", PendSV: "PendSV", SysTick: "SysTick",
	}
	switch {
	case e >= FirstIRQ:
		return "IRQ " + strconv.Itoa(int(e-FirstIRQ))
	case names[e] != "":
		return names[e]
	}
	return "exception " + strconv.Itoa(int(e))
}

// A Cause is the reason for a fault. One below 32 is a bit number of the CFSR,
// and has that bit's name (B3.2.15).
type Cause uint8

// The causes of faults.
const (
	IACCVIOL   Cause = 0  // a fetch from memory that may not be executed
	DACCVIOL   Cause = 1  // a data access that the MPU forbids
	MUNSTKERR  Cause = 3  // the MPU forbids popping an exception frame
	MSTKERR    Cause = 4  // the MPU forbids pushing an exception frame
	MLSPERR    Cause = 5  // the MPU forbids lazy stacking
	IBUSERR    Cause = 8  // a fetch from where there is no memory
	PRECISERR  Cause = 9  // a data access that nothing answers
	UNSTKERR   Cause = 11 // a bus error popping an exception frame
	STKERR     Cause = 12 // a bus error pushing an exception frame
	LSPERR     Cause = 13 // a bus error in lazy stacking
	UNDEFINSTR Cause = 16 // an undefined instruction
	INVSTATE   Cause = 17 // execution with the Thumb bit clear
	INVPC      Cause = 18 // an exception return that makes no sense
	NOCP       Cause = 19 // the FPU is off, or there is no such coprocessor
	UNALIGNED  Cause = 24 // an unaligned access where none is allowed
	DIVBYZERO  Cause = 25 // division by zero, with its trap on
	VECTTBL    Cause = 32 // a bus error reading a vector (HFSR)
	MaskedSVC  Cause = 33 // an SVC whose handler cannot pre-empt
)

// Exception returns the exception that the cause raises unless it escalates.
func (c Cause) Exception() Exception {
	switch {
	case c < IBUSERR:
		return MemManage
	case c < UNDEFINSTR:
		return BusFault
	case c < VECTTBL:
		return UsageFault
	case c == MaskedSVC:
		return SVCall
	}
	return HardFault
}

func (c Cause) String() string {
	return [...]string{
		IACCVIOL: "IACCVIOL", DACCVIOL: "DACCVIOL", MUNSTKERR: "MUNSTKERR", MSTKERR: "MSTKERR", MLSPERR: "MLSPERR",
		IBUSERR: "IBUSERR", PRECISERR: "PRECISERR", UNSTKERR: "UNSTKERR", STKERR: "STKERR", LSPERR: "LSPERR",
		UNDEFINSTR: "UNDEFINSTR", INVSTATE: "INVSTATE", INVPC: "INVPC", NOCP: "NOCP", UNALIGNED: "UNALIGNED",
		DIVBYZERO: "DIVBYZERO", VECTTBL: "VECTTBL", MaskedSVC: "masked SVC",
	}[c]
}

// A Fault is one thing that went wrong in the core.
type Fault struct {
	Cause Cause
	PC    uint32 // the instruction that faulted or was interrupted

	// Addr is the address that could not be accessed, or the EXC_RETURN of
	// INVPC. Store says that the access was a write.
	Addr  uint32
	Store bool

	// Taken is the exception that handles it: the cause's own, HardFault after
	// escalation, or 0 if the core locks up.
	Taken Exception
}

// FrameSize returns the bytes of the exception frame that an EXC_RETURN value
// stands for, without the word that may align it (B1.5.7).
func FrameSize(excReturn uint32) uint32 {
	const basicFrame = 1 << 4
	if excReturn&basicFrame != 0 {
		return 0x20
	}
	return 0x68
}
