package nrf52

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
)

// FICR, the factory information.
const (
	ficrCODEPAGESIZE = 0x010
	ficrCODESIZE     = 0x014
	ficrDEVICEID     = 0x060
	ficrER           = 0x080 // and IR
	ficrDEVICEADDR   = 0x0A4
	ficrPART         = 0x100
	ficrVARIANT      = 0x104
	ficrPACKAGE      = 0x108
	ficrRAM          = 0x10C
	ficrFLASH        = 0x110
	ficrDesign       = 0x130 // undocumented, as is the next
	ficrRevision     = 0x134
)

// UICR, the user's information.
const (
	uicrPSELRESET = 0x200
	uicrAPPROTECT = 0x208
	uicrNFCPINS   = 0x20C
)

// The ROM table, where older start-up code finds the design and the revision.
const (
	romPID0 = 0xFE0
	romPID1 = 0xFE4
	romPID2 = 0xFE8
	romPID3 = 0xFEC
)

// constants are read-only registers. The rest of their block is erased flash.
type constants map[uint32]uint32

func (c constants) Read(offset uint32) (uint32, bool) {
	if value, ok := c[offset]; ok {
		return value, true
	}
	return fullWord, true
}

func (constants) Write(_, _ uint32) bool    { return false }
func (constants) Reset(emulator.ResetCause) {}
func (constants) Steady(uint32) bool        { return true }

// A trim is an analog setting that start-up code adjusts, in a peripheral that is
// not modelled. That is no use of the peripheral, so it is not reported.
type trim struct{ value uint32 }

func (t *trim) Read(uint32, uint8) uint32             { return t.value }
func (t *trim) Write(_ uint32, _ uint8, value uint32) { t.value = value }
func (t *trim) Reset(emulator.ResetCause)             { t.value = 0 }

// The nRF52832's errata 12 and 182.
const compTrim, radioTrim = 0x40013540, 0x4000173C

func (c *chip) addInformation() {
	ficr := constants{
		ficrCODEPAGESIZE: pageSize, ficrCODESIZE: c.flash / pageSize,
		ficrPART: c.number, ficrVARIANT: c.variant, ficrPACKAGE: c.packaging, ficrRAM: c.ram >> 10, ficrFLASH: c.flash >> 10,
		ficrDesign: c.design, ficrRevision: c.revision,
	}
	random := c.m.Random(ficrBase)
	for _, unique := range [][2]uint32{{ficrDEVICEID, 2}, {ficrER, 8}, {ficrDEVICEADDR, 2}} {
		for i := range unique[1] {
			ficr[unique[0]+4*i] = random.Uint32()
		}
	}
	apb.Map(c.m, "FICR", ficrBase, ficr)
	apb.Map(c.m, "ROM table", romBase, constants{romPID0: c.design, romPID1: 0, romPID2: c.revision << 4, romPID3: 0})
	if !c.is52840() {
		for _, addr := range []uint32{compTrim, radioTrim} {
			c.m.Map(emulator.Peripheral{Range: emulator.Range{Name: c.m.NameOf(addr), Base: addr, Size: 4}, Device: new(trim)})
		}
	}

	// On a blank chip, start-up code programs these and resets, so that all it
	// has logged comes twice. This is the chip after that first boot.
	const hardwareDisabled = 0x5A
	c.m.Write32(uicrBase+uicrPSELRESET, c.resetPin)
	c.m.Write32(uicrBase+uicrPSELRESET+4, c.resetPin)
	c.m.Write32(uicrBase+uicrAPPROTECT, hardwareDisabled)
}
