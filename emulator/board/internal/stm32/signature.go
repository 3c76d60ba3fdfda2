package stm32

import (
	"cmp"
	"slices"

	"github.com/embsim/embsim/emulator/device"
)

// blankHalf is a halfword of flash that has never been programmed.
const blankHalf = 0xFFFF

// coolCelsius is the first of the two temperatures at which the factory measures the sensor.
const coolCelsius = 30

// A signatureLayout says where a family has what the factory writes.
type signatureLayout struct {
	base uint32 // of the area, which begins with the one-time programmable bytes if there are any

	// The addresses of four halfwords: the size of flash in KiB, and three readings of the ADC.
	flashSize, reference, coolSensor, hotSensor uint32

	analog                        analogSources
	referenceSupply, sensorSupply float64 // VDDA while those readings were taken
}

func (l *signatureLayout) size() uint32 { return (l.flashSize - l.base + slotSize) &^ (slotSize - 1) }

// signature is the one-time programmable area, which is blank, and what the factory writes
// after it (RM0090, 39, and the data sheets). It describes the same made-up chip in every run.
type signature struct{ *slot }

func newSignature(s *slot) signature {
	l, id := &s.part.signature, s.part.Peripheral("UID").Base-s.Base
	rows := []device.Register{
		{Name: "U_ID0", Offset: id, Reset: 0x00200020},     // where the chip lay on its wafer
		{Name: "U_ID1", Offset: id + 4, Reset: 0x424D4501}, // this and the next: wafer 1 of the lot "EMBSIM0"
		{Name: "U_ID2", Offset: id + 8, Reset: 0x304D4953},
	}
	addHalf := func(name string, addr, value uint32) {
		offset, shift := wordOf(addr-s.Base), addr%4*8
		i := slices.IndexFunc(rows, func(r device.Register) bool { return r.Offset == offset })
		if i < 0 {
			i, rows = len(rows), append(rows, device.Register{Name: name, Offset: offset, Reset: device.Word})
		}
		rows[i].Reset = rows[i].Reset&^(blankHalf<<shift) | value<<shift
		rows[i].Fields = append(rows[i].Fields, device.ReadOnly(name, blankHalf<<shift))
	}
	addHalf("F_SIZE", l.flashSize, s.part.flashLayout(false).size()>>10)
	addHalf("VREFIN_CAL", l.reference, digitiseAt(l.analog.referenceVolts, l.referenceSupply))
	addHalf("TS_CAL1", l.coolSensor, digitiseAt(l.analog.sensorAt(coolCelsius), l.sensorSupply))
	addHalf("TS_CAL2", l.hotSensor, digitiseAt(l.analog.sensorAt(cmp.Or(s.part.hotCelsius, 110)), l.sensorSupply))
	s.Declare(rows...)
	return signature{s}
}

// Read implements [emulator.Device]. All that has no row is blank.
func (s signature) Read(offset uint32, size uint8) uint32 {
	if slices.ContainsFunc(s.Registers(), func(r device.Register) bool { return r.Offset == wordOf(offset) }) {
		return s.Block.Read(offset, size)
	}
	return device.Word
}

// Write implements [emulator.Device].
func (s signature) Write(offset uint32, size uint8, value uint32) {
	s.m.ReportUnmodelled("this part of "+s.Name, s.Base+wordOf(offset), true)
}
