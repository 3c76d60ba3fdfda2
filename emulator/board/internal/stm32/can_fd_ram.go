package stm32

import (
	"encoding/binary"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// This file is what an FDCAN keeps in its message RAM (RM0440, 44.3.3 to 44.3.9).

const messageRAMSpace = 0xC00

// The layout of a controller's part, in words.
const (
	fdStandardFilters, fdMostStandardFilters = 0, 28
	fdExtendedFilters, fdMostExtendedFilters = 28, 8

	fdFIFOs, fdEventFIFO, fdBuffers, fdWords = 44, 152, 158, 212

	fdFrameWords, fdHeaderWords = 18, 2
)

// The fields of an element's two words of header.
const (
	fdExtendedID = 0x1FFFFFFF
	fdStandardID = 0x7FF << 18
	fdRTR        = 1 << 29
	fdXTD        = 1 << 30

	fdDLC    = 0xF << 16
	fdBRS    = 1 << 20
	fdFDF    = 1 << 21
	fdEFC    = 1 << 23
	fdMarker = 0xFF << 24
	fdANMF   = 1 << 31
)

// messageRAM is the memory that the chip's FDCANs share, and the divider of their clock.
type messageRAM struct {
	*slot
	messageRAMState
}

type messageRAMState struct {
	words   [messageRAMSpace / 4]uint32
	divider uint32
}

func newMessageRAM(s *slot) *messageRAM {
	r := &messageRAM{slot: s}
	device.Keep(s.Block, &r.messageRAMState)
	return r
}

func (r *messageRAM) partOf(controller int) []uint32 {
	return r.words[(controller-1)*fdWords:][:fdWords]
}

// Read implements [emulator.Device].
func (r *messageRAM) Read(offset uint32, _ uint8) uint32 {
	return r.words[offset/4] >> (offset % 4 * 8)
}

// Write implements [emulator.Device]. The bus repeats a byte or a halfword across the word.
func (r *messageRAM) Write(offset uint32, size uint8, value uint32) {
	if size != 4 {
		r.report(finding.BadSetting, 0, "is given less than a word, which overwrites the rest of that word", "write the message RAM by words")
	}
	r.words[offset/4] = value * (device.Word / (device.Word >> (32 - 8*size)))
}

func (c *fdcan) buffer(n int) []uint32 { return c.words[fdBuffers+n*fdFrameWords:][:fdFrameWords] }

func (c *fdcan) frameToSend(n int) wiring.CANFrame {
	e := c.buffer(n)
	f := wiring.CANFrame{ID: device.Extract(e[0], fdStandardID), Extended: e[0]&fdXTD != 0, Remote: e[0]&fdRTR != 0}
	if f.Extended {
		f.ID = e[0] & fdExtendedID
	}
	f.FD = e[1]&fdFDF != 0 && c.cccr&fdFDOE != 0 && !f.Remote
	f.FastData = f.FD && e[1]&fdBRS != 0 && c.cccr&fdBRSE != 0
	f.SetDLC(device.Extract(e[1], fdDLC))
	for i := range f.Bytes() {
		f.Data[i] = byte(element(e[fdHeaderWords+i/4], i%4, 8))
	}
	return f
}

// writeHeader describes the frame that has just been on the bus. The extra bits go into the second word.
func (c *fdcan) writeHeader(e []uint32, extra uint32) {
	f := &c.frame
	code, _ := f.DLC()
	if e[0] = f.ID << 18; f.Extended {
		e[0] = f.ID | fdXTD
	}
	e[0] |= device.Bits(f.Remote, fdRTR)
	e[1] = c.timestamp(c.began) | code<<16 | device.Bits(f.FD, fdFDF) | device.Bits(f.FastData, fdBRS) | extra
}

// claim returns the index of a FIFO's next element, and raises its flags. If it is full, it gives up its oldest or refuses.
func (c *fdcan) claim(ring uint32, overwrites bool) (index uint32, ok bool) {
	r := &c.rings[ring]
	if r.count == canBuffers {
		if ring != fdEvents {
			c.reportOverrun(ring)
		}
		if !overwrites {
			c.ir |= fdLost << flagShift(ring)
			return 0, false
		}
		r.acknowledged(0, r.get)
	}
	index = r.put()
	r.count++
	c.ir |= (fdNew | device.Bits(r.count == canBuffers, fdFull)) << flagShift(ring)
	return index, true
}

func (c *fdcan) storeEvent(n int, despiteCancellation bool) {
	const eventType = 1 << 22
	control := c.buffer(n)[1]
	if control&fdEFC == 0 {
		return
	}
	if index, ok := c.claim(fdEvents, false); ok {
		c.writeHeader(c.words[fdEventFIFO+index*fdHeaderWords:], control&fdMarker|(eventType+device.Bits(despiteCancellation, eventType)))
	}
}

// What a filter does with a frame that it matches. The four that follow also mark it as one of high priority.
const (
	fdFilterOff = iota
	fdToFIFO0
	fdToFIFO1
	fdReject

	fdHighPriority = 4
)

// filter returns what is to be done with a frame, and the number of the first filter that matches it.
func (c *fdcan) filter(f *wiring.CANFrame) (action, number uint32, matched bool) {
	const standardCount, extendedCount, inRange, eitherID, underMask = 0x1F << 16, 0xF << 24, 0, 1, 2
	count := min(device.Extract(c.rxgfc, standardCount), fdMostStandardFilters)
	if f.Extended {
		count = min(device.Extract(c.rxgfc, extendedCount), fdMostExtendedFilters)
	}
	for number = range count {
		word := c.words[fdStandardFilters+number]
		id, action, kind, first, second := f.ID, word>>27&7, word>>30, word>>16&0x7FF, word&0x7FF
		if e := c.words[fdExtendedFilters+2*(number%fdMostExtendedFilters):]; f.Extended {
			action, kind, first, second = e[0]>>29, e[1]>>30, e[0]&fdExtendedID, e[1]&fdExtendedID
			id &= c.xidam | device.Bits(kind > underMask, device.Word)
		}
		switch kind {
		case eitherID:
			matched = id == first || id == second
		case underMask:
			matched = (id^first)&second == 0
		default: // the last kind is a range that ignores XIDAM, or else a standard filter that is off
			matched = first <= id && id <= second && (kind == inRange || f.Extended)
		}
		if matched && action != fdFilterOff {
			return action, number, true
		}
	}
	return min(element(c.rxgfc, 2-int(device.Bits(f.Extended, 1)), 2)+fdToFIFO0, fdReject), 0, false
}

func (c *fdcan) received(f *wiring.CANFrame) {
	const rejectsRemoteExtended, rejectsRemoteStandard, fifo0Overwrites, extendedList = 1 << 0, 1 << 1, 1 << 9, 1 << 15
	c.psr = c.psr&^device.Bits(f.FD, fdRBRS) | device.Bits(f.FD, fdREDL) | device.Bits(f.FastData, fdRBRS)
	if f.Remote && c.rxgfc&(device.Bits(f.Extended, rejectsRemoteExtended)|device.Bits(!f.Extended, rejectsRemoteStandard)) != 0 {
		return
	}
	action, number, matched := c.filter(f)
	var storage uint32 // as HPMS has it
	if fifo := action%fdHighPriority - fdToFIFO0; fifo < 2 {
		storage = 1 << 6
		if index, ok := c.claim(fifo, c.rxgfc&(fifo0Overwrites>>fifo) != 0); ok {
			e := c.words[fdFIFOs+(fifo*canBuffers+index)*fdFrameWords:]
			c.writeHeader(e, number<<24|device.Bits(!matched, fdANMF))
			for i := 0; i < len(f.Bytes()); i += 4 {
				e[fdHeaderWords+i/4] = binary.LittleEndian.Uint32(f.Data[i:])
			}
			storage = (2+fifo)<<6 | index
		}
	}
	if action >= fdHighPriority {
		c.ir, c.hpms = c.ir|fdHPM, storage|number<<8|device.Bits(f.Extended, extendedList)
	}
}
