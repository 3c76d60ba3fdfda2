package timing

// A Stall is a reason why a cycle went by without progress.
type Stall uint8

// The stalls.
const (
	noStall          Stall = iota
	StallRefill            // a branch has emptied the pipeline
	StallFetch             // the instruction had not arrived
	StallAddress           // its address needed a register that was still being written
	StallFlags             // its condition needed the flags of a multiply
	StallMemory            // the memory or peripheral inserted a wait state
	StallBus               // a fetch, or a transfer to another memory, had the bus
	StallUnaligned         // the access was split
	StallWriteBuffer       // an earlier store had not landed
	StallFPU               // the FPU was busy, or its result not ready
	numStalls
)

// Stalls counts the cycles that were lost for each reason.
type Stalls [numStalls]uint16

// String returns the reason in a word or two.
func (s Stall) String() string {
	return [numStalls]string{
		StallRefill: "refill", StallFetch: "fetch", StallAddress: "address", StallFlags: "flags", StallMemory: "wait state",
		StallBus: "bus", StallUnaligned: "unaligned", StallWriteBuffer: "write buffer", StallFPU: "fpu",
	}[s]
}
