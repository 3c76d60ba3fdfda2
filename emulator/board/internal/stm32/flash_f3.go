package stm32

import (
	"encoding/binary"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

// The fields of SR and CR.
const (
	f3BSY   = 1 << 0
	f3PGERR = 1 << 2
	f3EOP   = 1 << 5

	f3PG    = 1 << 0
	f3PER   = 1 << 1
	f3MER   = 1 << 2
	f3STRT  = 1 << 6
	f3LOCK  = 1 << 7
	f3ERRIE = 1 << 10
	f3EOPIE = 1 << 12

	f3Options = 1<<4 | 1<<5 | 1<<13 // OPTPG, OPTER and OBL_LAUNCH
	f3OPTWRE  = 1 << 9
)

// flashF3 is the flash interface of the STM32F3 (RM0316, 4). Its option bytes stay as the factory leaves them.
type flashF3 struct {
	*flash
	layout flashLayout
	ar     uint32
}

func newFlashF3(s *slot, limits clockWatcher) *flashF3 {
	const prefetchStatus = 1 << 5
	f := &flashF3{layout: s.part.flashLayout(false)}
	f.flash = newFlash(s, limits, f3BSY, f.finish, f.program)
	device.Keep(s.Block, &f.ar)
	acr := f.accessControl(readOnly(prefetchStatus))
	acr.Peek = func() uint32 { return f.acr&^prefetchStatus | device.Bits(f.acr&acrPrefetchOfF3 != 0, prefetchStatus) }
	s.AfterWrite = f.interrupt
	s.declare([]device.Register{
		acr, f.keyRegister("KEYR", bitField{&f.cr, f3LOCK}, &f.keys, flashKey1, flashKey2),
		{Name: "OPTKEYR", OnWrite: func(_, key uint32) { f.cr |= device.Bits(key == flashKey2, f3OPTWRE) }},
		{Name: "SR", Value: &f.sr, Fields: rules{readOnly(f3BSY), oneClears(device.Word)}},
		{
			Name: "CR", Reset: f3LOCK, Value: &f.cr, OnWrite: f.control, Locked: func() uint32 { return lockedIf(f.cr&f3LOCK != 0) },
			Fields: rules{writeOnly(f3STRT), zeroClears(f3OPTWRE), lacks(f3Options, "programming of the option bytes")},
		},
		{Name: "AR", Value: &f.ar, Fields: plain("FAR", device.Word)},
		{Name: "OBR", Reset: 0xFFFFFF00},
		{Name: "WRPR", Reset: device.Word},
	}...)
	return f
}

// Reset implements [emulator.Device].
func (f *flashF3) Reset(cause emulator.ResetCause) { f.reset(cause) }

func (f *flashF3) startsWatchdog() bool           { return false }
func (f *flashF3) resetsInsteadOf(powerMode) bool { return false }

func (f *flashF3) interrupt() {
	f.irq.Set(f.sr&f3EOP != 0 && f.cr&f3EOPIE != 0 || f.sr&f3PGERR != 0 && f.cr&f3ERRIE != 0)
}

func (f *flashF3) finish() {
	f.sr, f.cr = f.sr&^f3BSY|f3EOP, f.cr&^f3STRT
	f.interrupt()
}

// program takes a store to flash. Anything but a halfword while PG is set is a bus error (RM0316, 4.2.3).
func (f *flashF3) program(addr uint32, size uint8, value uint32) bool {
	const takes = 53500 * time.Nanosecond
	data := binary.LittleEndian.AppendUint16(nil, uint16(value))
	switch {
	case f.cr&f3PG == 0 || size != 2 || addr%2 != 0:
		return false
	case f.canProgram(addr, data):
		f.change(f.layout, addr&^flashBase, data, takes)
	default:
		f.sr |= f3PGERR
		f.interrupt()
	}
	return true
}

// control starts an erase. The data sheets give only a range for its time, from 20 to 40 ms.
func (f *flashF3) control(old, written uint32) {
	const takes = 30 * time.Millisecond
	what := f.layout.bank(0)
	if f.cr&f3MER == 0 {
		what = f.layout.page(0, f.ar&^flashBase/f.layout[0].PageSize)
	}
	if old&(f3LOCK|f3STRT) == 0 && written&f3STRT != 0 && f.cr&(f3PER|f3MER) != 0 {
		f.cr |= f3STRT
		f.erase(f.layout, what, takes)
	}
}

// An optionMemoryF3 is where the option bytes can be read. Each is followed by its complement.
type optionMemoryF3 struct{ *slot }

func newOptionMemoryF3(s *slot) optionMemoryF3 {
	const erasedByte = 0x00FF
	for i, name := range [...]string{"USER_RDP", "DATA", "WRP01", "WRP23"} {
		row := device.Register{Name: name, Offset: 4 * uint32(i), Reset: erasedByte<<16 | erasedByte}
		if i == 0 {
			row.Reset = erasedByte<<16 | (0xFF^rdpLevel0)<<8 | rdpLevel0
		}
		s.Declare(row)
	}
	return optionMemoryF3{s}
}

// Write implements [emulator.Device].
func (o optionMemoryF3) Write(offset uint32, _ uint8, _ uint32) { o.Lacks(offset, "programming") }
