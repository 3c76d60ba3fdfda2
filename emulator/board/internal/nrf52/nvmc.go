package nrf52

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

const (
	nvmcIHIT  = 0x548
	nvmcIMISS = 0x54C
)

// CONFIG.WEN.
const (
	writeEnabled = 1
	eraseEnabled = 2
)

// In microseconds.
const pageErase, fullErase = 85_000, 169_000

// nvmc programs and erases the flash and the UICR, and owns the instruction cache.
type nvmc struct {
	peripheral
	nvmcState
	flash      flashMemory
	part       *part
	busy       *clock.Event
	history    *flashHistory
	protection *protection
}

// A flashMemory is the machine's flash, as its controller sees it.
type flashMemory interface {
	Read32(addr uint32) (uint32, bool)
	Write32(addr, value uint32) bool
	Now() time.Duration
	ChangeFlash(addr uint32, contents []byte, takes time.Duration) (ends time.Duration)
	MapFlashWrites(write func(addr uint32, size uint8, value uint32) bool)
	StallFlash(cycles uint64)
	SetFlashTiming(emulator.FlashTiming)
	EmptyFlashCaches()
}

type nvmcState struct {
	config, partialDuration, cacheConfig uint32
}

func newNVMC(s slot, part *part, flash flashMemory, history *flashHistory, protection *protection) {
	n := &nvmc{flash: flash, part: part, history: history, protection: protection}
	n.install(s, n)
	device.Keep(n.Block, &n.nvmcState)
	n.busy = n.NewEvent("flash is ready", clock.Quiet, func() {})
	flash.MapFlashWrites(n.program)
}

func (n *nvmc) declare(t *table) {
	ready := func() uint32 { return device.Bits(!n.busy.Scheduled(), 1) }
	eraser := func(name string, offset, bits uint32, erase func(written uint32)) device.Register {
		return t.command(name, offset, device.WriteOnly(name, bits), func(written uint32) {
			if n.mayErase() {
				erase(written)
			}
		})
	}
	t.add([]device.Register{
		t.status("READY", 0x400, device.ReadOnly("READY", 1), ready),
		t.status("READYNEXT", 0x408, device.ReadOnly("READYNEXT", 1), ready),
		{Name: "CONFIG", Offset: 0x504, Value: &n.config, Fields: fields(device.Plain("WEN", 3))},
		eraser("ERASEPAGE", 0x508, device.Word, n.erasePage),
		eraser("ERASEALL", 0x50C, 1, n.eraseAll),
		eraser("ERASEPCR0", 0x510, device.Word, n.erasePage),
		eraser("ERASEUICR", 0x514, 1, n.eraseUICR),
	}...)
	if n.part.has(cache) {
		t.add(device.Register{
			Name: "ICACHECNF", Offset: 0x540, Value: &n.cacheConfig, OnWrite: n.configureCache,
			Fields: fields(device.Plain("CACHEEN", cacheEnabled), device.Plain("CACHEPROFEN", 1<<8)),
		})
	}
	if n.part.has(accessControl) {
		n.protection.declareACL(t)
	}
	if n.part.has(partialErase) {
		t.add([]device.Register{
			eraser("ERASEPAGEPARTIAL", 0x518, device.Word, n.erasePartly),
			{Name: "ERASEPAGEPARTIALCFG", Offset: 0x51C, Reset: 10, Value: &n.partialDuration, Fields: fields(device.Plain("DURATION", 0x7F))},
		}...)
	}
}

func (n *nvmc) afterReset(emulator.ResetCause) {
	n.busy.Cancel()
	n.protection.afterReset()
}

func (n *nvmc) lacks(offset uint32) string {
	if offset == nvmcIHIT || offset == nvmcIMISS {
		return "NVMC's cache profiling"
	}
	return ""
}

func (n *nvmc) configureCache(_, written uint32) {
	if written&cacheEnabled == 0 {
		n.flash.EmptyFlashCaches()
	}
	n.flash.SetFlashTiming(flashTiming(written))
}

// mayErase reports whether erasing is enabled, and raises a finding if it is not.
func (n *nvmc) mayErase() bool {
	if n.config != eraseEnabled {
		n.report(finding.FlashWrite, "was told to erase flash while erasing was not enabled, and did nothing", "set NVMC.CONFIG to Een first")
	}
	return n.config == eraseEnabled
}

func (n *nvmc) erasePage(addr uint32) {
	if addr < n.part.flash && n.protection.permitsChange("erased", addr&^(pageSize-1), pageSize) {
		n.erase(addr&^(pageSize-1), pageSize, pageErase)
	}
}

func (n *nvmc) eraseUICR(written uint32) {
	if written&1 != 0 {
		n.erase(uicrBase, pageSize, pageErase)
	}
}

func (n *nvmc) eraseAll(written uint32) {
	if written&1 != 0 && n.protection.permitsChange("erased", 0, n.part.flash) {
		n.erase(0, n.part.flash, fullErase)
		n.erase(uicrBase, pageSize, 0)
	}
}

func (n *nvmc) erase(addr, size uint32, microseconds uint64) {
	for page := addr; page < addr+size; page += pageSize {
		n.history.forget(page)
	}
	n.change(addr, erased(size), microseconds)
}

func erased(size uint32) []byte { return bytes.Repeat([]byte{0xFF}, int(size)) }

// erasePartly erases the share of a page that the parts so far add up to. On the chip, the
// page's contents are undefined until they add up to a whole erase.
func (n *nvmc) erasePartly(addr uint32) {
	if addr >= n.part.flash || !n.protection.permitsChange("erased", addr&^(pageSize-1), pageSize) {
		return
	}
	page, duration := addr&^(pageSize-1), uint64(n.partialDuration)*1000
	history := n.history.edit(page)
	if history.erasing += duration; history.erasing >= pageErase {
		n.erase(page, pageSize, duration)
	} else {
		n.change(page, erased(uint32(history.erasing*pageSize/pageErase)), duration)
	}
}

// program takes a store to flash, which can only clear bits of a whole word.
func (n *nvmc) program(addr uint32, size uint8, value uint32) bool {
	if size != 4 || addr%4 != 0 || n.config != writeEnabled || !n.protection.permitsChange("written", addr, 4) {
		return false
	}
	n.countWrite(addr)
	old, _ := n.flash.Read32(addr)
	n.change(addr, binary.LittleEndian.AppendUint32(nil, old&value), n.part.wordWrite)
	return true
}

// countWrite reports a write that is one too many since the last erase, after which
// Nordic does not promise what the flash holds. A word that the image has programmed
// has been written once.
func (n *nvmc) countWrite(addr uint32) {
	page := addr &^ (pageSize - 1)
	history := n.history.edit(page)
	if history.writes == nil {
		history.writes = make([]uint16, pageSize/n.part.writeUnit)
		for offset := uint32(0); offset < pageSize; offset += 4 {
			if value, _ := n.flash.Read32(page + offset); value != device.Word {
				history.writes[offset/n.part.writeUnit]++
			}
		}
	}
	unit := (addr - page) / n.part.writeUnit
	if uint32(history.writes[unit]) < n.part.maxWrites {
		history.writes[unit]++
	} else {
		n.Report(emulator.Notice{
			Name: finding.FlashRewrite, Subject: n.Name,
			Message: fmt.Sprintf("the %d bytes of flash at %#08x were written more than %d times without an erase, so the chip may not keep them",
				n.part.writeUnit, page+unit*n.part.writeUnit, n.part.maxWrites),
			Advice: "erase the page, or write to a place that has not been used",
		})
	}
}

// change gives flash new contents after any operation in progress. Code in flash cannot be fetched meanwhile.
func (n *nvmc) change(addr uint32, contents []byte, microseconds uint64) {
	ends := n.flash.ChangeFlash(addr, contents, time.Duration(microseconds)*time.Microsecond)
	left := uint64((ends - n.flash.Now() + time.Microsecond - 1) / time.Microsecond)
	n.busy.After(left * microsecond)
	n.flash.StallFlash(left * (coreHz / 1_000_000))
}
