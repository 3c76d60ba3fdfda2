package rustpanic

import (
	"encoding/binary"
	"maps"
	"slices"
)

// Suspects are the functions through which firmware without symbols may panic.
type Suspects struct {
	// Diverging functions never return. One that is given a source location is a panic.
	Diverging []uint32

	// Entries are what link-time optimisation leaves of core's panics when the
	// handler ignores its argument. To call one is to panic.
	Entries []uint32
}

// Thumb encodings (ARMv7-M ARM, A7.7).
const (
	callSize = 4

	prologue     = 0x466F_B580 // push {r7, lr}; mov r7, sp
	prologueSize = 4

	padding = 0xD4D4 // LLD's, between functions
	trap    = 0xDE00 // udf, with which older compilers end a function that diverges
)

// text is the code of a program.
type text struct {
	bytes []byte
	base  uint32
}

func (t text) half(addr uint32) uint32 {
	if offset := uint64(addr - t.base); offset+2 <= uint64(len(t.bytes)) {
		return uint32(binary.LittleEndian.Uint16(t.bytes[offset:]))
	}
	return padding
}

func (t text) hasPrologue(addr uint32) bool { return t.half(addr)|t.half(addr+2)<<16 == prologue }

// pushesLR is how every function begins that calls another.
func (t text) pushesLR(addr uint32) bool {
	return t.half(addr)&0xFF00 == 0xB500 || t.half(addr) == 0xE92D && t.half(addr+2)&0x4000 != 0
}

// call decodes a BL (A7.7.18).
func (t text) call(addr uint32) (target uint32, ok bool) {
	first := t.half(addr)
	if first&0xF800 != 0xF000 {
		return 0, false
	}
	second, sign := t.half(addr+2), first>>10&1
	offset := sign<<24 | (1^second>>13&1^sign)<<23 | (1^second>>11&1^sign)<<22 | first&0x3FF<<12 | second&0x7FF<<1
	return addr + callSize + uint32(int32(offset<<7)>>7), second&0xD000 == 0xD000
}

// endsFunction reports whether nothing follows the call at addr for it to return to.
func (t text) endsFunction(addr uint32) bool {
	next := addr + callSize
	return t.pushesLR(next) || t.half(next) == padding || t.half(next)&0xFF00 == trap
}

// lastCall returns where a short function that diverges goes in the end.
func (t text) lastCall(function uint32) uint32 {
	const short = 256
	for site := function; site-function < short; site += 2 {
		if target, ok := t.call(site); ok && t.endsFunction(site) {
			return target
		}
	}
	return 0
}

// onlyLoops reports whether a short function ends in an endless loop, and neither
// calls nor resets the chip. One that does may serve more than panics.
func (t text) onlyLoops(function uint32) bool {
	const short, barrier, branchBack = 128, 0xF3BF, 0xE400
	for addr := function + 2; t.hasPrologue(function) && addr-function < short; addr += 2 {
		_, calls := t.call(addr)
		switch first := t.half(addr); {
		case calls, first == barrier, t.pushesLR(addr), first&0xFF00 == 0xBD00: // the last is a return
			return false
		case first&0xFC00 == branchBack:
			return true
		case first >= 0xE800: // the instruction is wide
			addr += 2
		}
	}
	return false
}

// Suspect looks through code, which lies at base, for the ways to a panic. reset
// is the address of the reset handler.
func Suspect(code []byte, base, reset uint32) Suspects {
	t := text{code, base}
	g := callGraph{text: t, sites: map[uint32][]uint32{}, weights: map[uint32]int{}}
	diverging := map[uint32]bool{}
	for offset := 0; offset < len(code); offset += 2 {
		site := base + uint32(offset)
		if target, ok := t.call(site); ok && t.pushesLR(target) {
			g.sites[target] = append(g.sites[target], site)
			if t.endsFunction(site) {
				diverging[target] = true
			}
		}
	}
	return Suspects{Diverging: slices.Sorted(maps.Keys(diverging)), Entries: g.entries(diverging, reset)}
}

type callGraph struct {
	text
	sites   map[uint32][]uint32 // of the calls, by their target
	weights map[uint32]int
}

// forwards returns the function that one calls, if it is a thunk and does nothing else.
func (g *callGraph) forwards(function uint32) (to uint32, ok bool) {
	to, ok = g.call(function + prologueSize)
	return to, ok && g.hasPrologue(function) && g.stopsAt(function+prologueSize)
}

// stopsAt is endsFunction, which cannot see that a function follows if that has no prologue.
func (g *callGraph) stopsAt(site uint32) bool {
	to, _ := g.call(site)
	return g.endsFunction(site) || slices.ContainsFunc(g.sites[to], g.endsFunction)
}

// weight counts the calls of a function, and those of the thunks that lead to it.
func (g *callGraph) weight(function uint32, depth int) int {
	const deepest = 8
	weight, known := g.weights[function]
	if known || depth > deepest {
		return weight
	}
	for _, site := range g.sites[function] {
		if thunk := site - prologueSize; g.hasPrologue(thunk) {
			weight += max(g.weight(thunk, depth+1), 1)
		} else {
			weight++
		}
	}
	g.weights[function] = weight
	return weight
}

// entries finds panic_fmt once it is a thunk. The optimiser inlines any other, and
// without link-time optimisation, which has some, more calls lead to the real
// panic_fmt than to any of them. The exception is cortex-m-rt's main, which the
// reset handler calls. A thunk with one caller counts only if it lies after that,
// as core's code does and the application's does not.
func (g *callGraph) entries(diverging map[uint32]bool, reset uint32) []uint32 {
	main := g.lastCall(reset)
	thunks, weights := map[uint32][]uint32{}, map[uint32]int{} // by where they lead
	for _, function := range slices.Sorted(maps.Keys(g.sites)) {
		if to, ok := g.forwards(function); ok && function != main {
			thunks[to] = append(thunks[to], function)
			weights[to] += g.weight(function, 0)
		}
	}
	most := 0
	for function := range diverging {
		if _, ok := g.forwards(function); !ok && thunks[function] == nil {
			most = max(most, g.weight(function, 0))
		}
	}
	// With few panics, the handler is inlined into panic_fmt, and that follows main.
	var entries []uint32
	last := main + prologueSize + callSize
	for _, to := range slices.Sorted(maps.Keys(thunks)) {
		if weight := weights[to]; weight >= most && (weight > 1 || thunks[to][0] > main) {
			entries, most, last = thunks[to], weight, to
		}
	}
	if g.sites[last] != nil && g.onlyLoops(last) {
		entries = append(entries, last)
	}
	return entries
}
