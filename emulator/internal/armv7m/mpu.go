package armv7m

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/memory"
)

// Registers of the MPU. Three aliases of RBAR and RASR follow them.
const (
	regMPUTYPE = 0xE000ED90
	regMPUCTRL = 0xE000ED94
	regMPURNR  = 0xE000ED98
	regMPURBAR = 0xE000ED9C
	regMPURASR = 0xE000EDA0
	mpuEnd     = 0xE000EDBC
)

// Their fields.
const (
	mpuDREGION = 8

	mpuENABLE     = 1 << 0
	mpuHFNMIENA   = 1 << 1
	mpuPRIVDEFENA = 1 << 2

	rbarREGION = 0xF
	rbarVALID  = 1 << 4
	rbarADDR   = 0xFFFFFFE0

	rasrENABLE = 1 << 0
	rasrSIZE   = 1
	rasrSRD    = 8
	rasrAP     = 24
	rasrXN     = 1 << 28
	rasrMask   = 0x173FFF3F
)

const (
	maxRegions       = 16
	subregions       = 8
	minRegion        = 32
	minSubdivided    = 256 // a smaller region has no subregions
	systemRegionBase = 0xE0000000
)

// rights is a set of permitted kinds of access.
type rights uint8

const (
	mayRead rights = 1 << iota
	mayWrite
	mayExecute
)

// needed returns the right that a store or a load needs.
func needed(store bool) rights {
	if store {
		return mayWrite
	}
	return mayRead
}

type region struct{ base, attributes uint32 }

type mpu struct {
	ctrl, rnr uint32
	regions   [maxRegions]region
}

func (r region) size() uint64 { return 2 << (r.attributes >> rasrSIZE & 0x1F) }

func (r region) covers(addr uint32) bool {
	size := r.size()
	if r.attributes&rasrENABLE == 0 || uint64(addr^r.base) >= size {
		return false
	}
	return size < minSubdivided || r.attributes>>rasrSRD>>(uint64(addr)%size/(size/subregions))&1 == 0
}

// rights decodes the AP and XN fields (B3.5.9).
func (r region) rights(privileged bool) rights {
	const ro, rw = mayRead | mayExecute, mayRead | mayWrite | mayExecute
	table := [8]rights{0, 0, ro, rw, 0, 0, ro, ro}
	if privileged {
		table = [8]rights{0, rw, rw, rw, 0, ro, ro, ro}
	}
	return table[r.attributes>>rasrAP&7] &^ rights(flag(r.attributes&rasrXN != 0, uint32(mayExecute)))
}

// defaultRights follows the default memory map, in which peripherals, devices
// and the system region are never executed (B3.1).
func defaultRights(addr uint32) rights {
	const executableEighths = 0b00011011
	if executableEighths>>(addr>>29)&1 == 0 {
		return mayRead | mayWrite
	}
	return mayRead | mayWrite | mayExecute
}

func (c *Core) mpuApplies() bool {
	return c.mpu.ctrl&mpuENABLE != 0 && (c.mpu.ctrl&mpuHFNMIENA != 0 || c.executionPriority(false) >= 0)
}

// rights is the manual's ValidateAddress().
func (c *Core) rights(addr uint32, privileged bool) rights {
	if !c.mpuApplies() || IsPrivate(addr) {
		return defaultRights(addr)
	}
	for _, r := range slices.Backward(c.mpu.regions[:c.config.MPURegions]) {
		if r.covers(addr) {
			return r.rights(privileged) &^ rights(flag(addr >= systemRegionBase, uint32(mayExecute)))
		}
	}
	if privileged && c.mpu.ctrl&mpuPRIVDEFENA != 0 {
		return defaultRights(addr)
	}
	return 0
}

func (c *Core) permitsData(addr uint32, size uint8, privileged bool, need rights) bool {
	return c.mpu.ctrl&mpuENABLE == 0 || c.rights(addr, privileged)&c.rights(addr+uint32(size)-1, privileged)&need != 0
}

// MayExecute reports whether the halfword at addr may be fetched.
func (c *Core) MayExecute(addr uint32) bool { return c.rights(addr, c.s.Privileged())&mayExecute != 0 }

// A Protection is all that [Core.Restrictions] depends on. It is comparable, so the spans can be cached.
type Protection struct {
	regions          [maxRegions]region
	ctrl, privileged uint32
}

// Protection returns the protection that applies to the code that runs now.
func (c *Core) Protection() Protection {
	if !c.mpuApplies() {
		return Protection{}
	}
	return Protection{c.mpu.regions, c.mpu.ctrl, flag(c.s.Privileged(), 1)}
}

// Restrictions returns the spans in which the code that runs now lacks a right.
func (c *Core) Restrictions() (spans []memory.Span) {
	if !c.mpuApplies() {
		return nil
	}
	// Rights change only where a region or a subregion begins or ends.
	bounds := []uint64{0, 1 << 32}
	for _, r := range c.mpu.regions[:c.config.MPURegions] {
		if r.attributes&rasrENABLE == 0 {
			continue
		}
		size := r.size()
		base, step := uint64(r.base)&^(size-1), size
		if size >= minSubdivided && r.attributes>>rasrSRD&0xFF != 0 {
			step /= subregions
		}
		for at := base; at <= base+size; at += step {
			bounds = append(bounds, at)
		}
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)
	for i, end := range bounds[1:] {
		first := uint32(bounds[i])
		if lacks := ^c.rights(first, c.s.Privileged()); lacks&(mayRead|mayWrite|mayExecute) != 0 {
			spans = append(spans, memory.Span{
				First: first, Last: uint32(end - 1), Loads: lacks&mayRead != 0, Stores: lacks&mayWrite != 0, Fetches: lacks&mayExecute != 0,
			})
		}
	}
	return spans
}

// unalias maps the aliases of RBAR and RASR to the registers themselves.
func unalias(addr uint32) uint32 {
	if addr < regMPURBAR {
		return addr
	}
	return regMPURBAR + (addr-regMPURBAR)%8
}

func (m *mpu) read(addr uint32, regions int) uint32 {
	switch unalias(addr) {
	case regMPUTYPE:
		return uint32(regions) << mpuDREGION
	case regMPUCTRL:
		return m.ctrl
	case regMPURNR:
		return m.rnr
	case regMPURBAR:
		return m.regions[m.rnr].base | m.rnr
	default:
		return m.regions[m.rnr].attributes
	}
}

func (m *mpu) write(addr, value, mask uint32, regions int) {
	if regions == 0 {
		return
	}
	switch unalias(addr) {
	case regMPUCTRL:
		m.ctrl = merge(m.ctrl, value, mask&(mpuENABLE|mpuHFNMIENA|mpuPRIVDEFENA))
	case regMPURNR:
		if number := merge(m.rnr, value, mask&0xFF); int(number) < regions {
			m.rnr = number
		}
	case regMPURBAR:
		if value&rbarVALID != 0 {
			if int(value&rbarREGION) >= regions {
				return
			}
			m.rnr = value & rbarREGION
		}
		m.regions[m.rnr].base = merge(m.regions[m.rnr].base, value, mask&rbarADDR)
	case regMPURASR:
		m.regions[m.rnr].attributes = merge(m.regions[m.rnr].attributes, value, mask&rasrMask)
	}
}
