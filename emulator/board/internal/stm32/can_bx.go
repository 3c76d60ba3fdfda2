package stm32

import (
	"encoding/binary"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

const (
	bxINRQ  = 1 << 0 // in MCR, and as INAK in MSR
	bxSLEEP = 1 << 1 // in MCR, and as SLAK in MSR
	bxTXFP  = 1 << 2
	bxRFLM  = 1 << 3
	bxNART  = 1 << 4
	bxAWUM  = 1 << 5
	bxABOM  = 1 << 6
	bxTTCM  = 1 << 7
	bxRESET = 1 << 15

	bxERRI  = 1 << 2 // in MSR
	bxWKUI  = 1 << 3
	bxSLAKI = 1 << 4

	bxRQCP = 1 << 0 // in each mailbox's byte of TSR
	bxTXOK = 1 << 1
	bxALST = 1 << 2
	bxTERR = 1 << 3
	bxABRQ = 1 << 7

	bxEachMailbox = 0x010101

	bxFULL = 1 << 3 // in RFxR
	bxFOVR = 1 << 4
	bxRFOM = 1 << 5

	bxLECIE = 1 << 11 // in IER
	bxERRIE = 1 << 15
	bxSLKIE = 1 << 17

	bxStates = 7 // EWGF, EPVF and BOFF in ESR
	bxLEC    = 7 << 4

	bxTXRQ = 1 << 0 // in a mailbox's identifier
	bxRTR  = 1 << 1
	bxIDE  = 1 << 2
	bxEXID = 0x1FFFFFFF << 3
	bxSTID = 0x7FF << 21

	bxDLC  = 0xF // in its length
	bxTIME = 0xFFFF << 16
)

// bxcan is the CAN controller of the STM32F3, F4 and L4 (RM0090, 32).
type bxcan struct {
	canLink
	filters          *bxFilters
	sharesFilters    bool // it is CAN2, whose filters are in CAN1
	txIRQ, changeIRQ device.Interrupt
	rxIRQs           [2]device.Interrupt
	bxcanState
}

type bxcanState struct {
	mcr, msr, tsr, ier, esr, btr uint32

	mailboxes [canBuffers]bxMailbox
	asked     [canBuffers]uint64 // the order in which they were asked to send
	requests  uint64
	fifos     [2]bxFIFO

	// awaitsInit says that the node is bus-off, and firmware has yet to ask it to recover.
	awaitsInit bool

	timed bool // BTR has been written
}

// A bxMailbox is a frame as firmware sees it.
type bxMailbox struct{ id, length, low, high uint32 }

type bxFIFO struct {
	mailboxes    [canBuffers]bxMailbox
	count, flags uint32
}

func (m *bxMailbox) frame() wiring.CANFrame {
	f := wiring.CANFrame{ID: device.Extract(m.id, bxSTID), Extended: m.id&bxIDE != 0, Remote: m.id&bxRTR != 0}
	if f.Extended {
		f.ID = device.Extract(m.id, bxEXID)
	}
	f.SetDLC(m.length & bxDLC)
	binary.LittleEndian.PutUint64(f.Data[:], uint64(m.high)<<32|uint64(m.low))
	clear(f.Data[len(f.Bytes()):])
	return f
}

func mailboxOf(f *wiring.CANFrame) bxMailbox {
	id := f.ID << 21
	if f.Extended {
		id = f.ID<<3 | bxIDE
	}
	return bxMailbox{id | device.Bits(f.Remote, bxRTR), uint32(f.Length), binary.LittleEndian.Uint32(f.Data[:]), binary.LittleEndian.Uint32(f.Data[4:])}
}

// newBxCAN is given the chip's first controller, or nil if it is to make that one.
func newBxCAN(s *slot, first *bxcan) *bxcan {
	const timestampInData = 1 << 8
	c := &bxcan{
		sharesFilters: s.Name == "CAN2", bxcanState: bxcanState{mcr: bxSLEEP}, // a frame may be sent to it before the first reset
		txIRQ: s.newInterrupt("TX"), changeIRQ: s.newInterrupt("SCE"), rxIRQs: [...]device.Interrupt{s.newInterrupt("RX0"), s.newInterrupt("RX1")},
	}
	c.init(s, c)
	device.Keep(s.Block, &c.bxcanState)
	rows := []device.Register{
		{Name: "MCR", Reset: 1<<16 | bxSLEEP, Value: &c.mcr, Fields: rules{writeOnly(bxRESET), lacks(bxAWUM, "automatic wake-up")}, OnWrite: c.controlWritten},
		{Name: "MSR", Reset: 0xC00 | bxSLEEP, Value: &c.msr, Fields: rules{oneClears(bxERRI | bxWKUI | bxSLAKI), readOnly(device.Word)}},
		{Name: "TSR", Value: &c.tsr, Peek: c.transmitStatus, OnWrite: c.statusWritten, Fields: rules{oneClears(0xF * bxEachMailbox), oneSets(bxABRQ * bxEachMailbox), readOnly(device.Word)}},
		{Name: "IER", Value: &c.ier},
		{Name: "ESR", Value: &c.esr, Fields: rules{readOnly(device.Word &^ bxLEC)}},
		s.guard(device.Register{Name: "BTR", Reset: 0x01230000, Value: &c.btr, OnWrite: func(_, _ uint32) { c.timed = true }},
			settingRule(device.Word, func() bool { return c.msr&bxINRQ != 0 }, "outside initialisation mode", "set INRQ in MCR, and wait for INAK in MSR, first")),
	}
	for n := range c.mailboxes {
		m := &c.mailboxes[n]
		whilePending := func() uint32 { return lockedIf(m.id&bxTXRQ != 0) }
		rows = append(rows,
			device.Register{Name: indexed("TX[%d]_TIR", n), Value: &m.id, Locked: whilePending, OnWrite: func(old, _ uint32) { c.identifierWritten(n, old) }},
			device.Register{Name: indexed("TX[%d]_TDTR", n), Value: &m.length, Locked: whilePending, Fields: rules{readOnly(bxTIME), lacks(timestampInData, "time stamp in the data")}},
			device.Register{Name: indexed("TX[%d]_TDLR", n), Value: &m.low, Locked: whilePending},
			device.Register{Name: indexed("TX[%d]_TDHR", n), Value: &m.high, Locked: whilePending})
	}
	for n := range c.fifos {
		f := &c.fifos[n]
		rows = append(rows,
			device.Register{
				Name: indexed("RFR[%d]", n), Value: &f.flags, Fields: rules{oneClears(bxFULL | bxFOVR), writeOnly(bxRFOM), readOnly(device.Word)},
				Peek: func() uint32 { return f.flags | f.count }, OnWrite: f.controlWritten,
			},
			device.Register{Name: indexed("RX[%d]_RIR", n), Value: &f.mailboxes[0].id}, device.Register{Name: indexed("RX[%d]_RDTR", n), Value: &f.mailboxes[0].length},
			device.Register{Name: indexed("RX[%d]_RDLR", n), Value: &f.mailboxes[0].low}, device.Register{Name: indexed("RX[%d]_RDHR", n), Value: &f.mailboxes[0].high})
	}
	if c.sharesFilters {
		c.filters = first.filters
	} else {
		c.filters = newBxFilters(s)
		rows = append(rows, c.filters.rows()...)
	}
	s.declare(rows...)
	return c
}

// Reset implements [emulator.Device].
func (c *bxcan) Reset(cause emulator.ResetCause) {
	c.bxcanState = bxcanState{}
	c.reset(cause)
}

// Armed implements [emulator.ListeningDevice].
func (c *bxcan) Armed() []emulator.Armed {
	const rf0r, rf1r, fifo0, fifo1 = 0xC, 0x10, 7 << 1, 7 << 4
	return c.armed(device.EffectOf(c.rxIRQs[0], c.ier&fifo0 != 0).And(device.EffectOf(c.rxIRQs[1], c.ier&fifo1 != 0)), rf0r, rf1r)
}

func (c *bxcan) controlWritten(_, written uint32) {
	c.awaitsInit = c.awaitsInit && written&(bxINRQ|bxABOM) == 0
	if written&bxRESET != 0 { // which leaves the filters as they are
		kept := c.filters.bxFilterState
		c.Reset(emulator.SystemReset)
		c.filters.bxFilterState = kept
	}
}

func (c *bxcan) identifierWritten(n int, old uint32) {
	if c.mailboxes[n].id&^old&bxTXRQ != 0 {
		c.requests++
		c.tsr, c.asked[n] = c.tsr&^(0xFF<<(8*n)), c.requests
	}
}

func (c *bxcan) statusWritten(_, written uint32) {
	for n := range c.mailboxes {
		c.tsr &^= device.Bits(element(written, n, 8)&bxRQCP != 0, 0xF<<(8*n))
		switch {
		case element(c.tsr, n, 8)&bxABRQ == 0 || c.isSending(n):
		case c.mailboxes[n].id&bxTXRQ != 0:
			c.finish(n)
		default:
			c.tsr &^= bxABRQ << (8 * n)
		}
	}
}

func (c *bxcan) finish(n int) {
	c.mailboxes[n].id &^= bxTXRQ
	c.tsr = c.tsr&^(bxABRQ<<(8*n)) | bxRQCP<<(8*n)
}

// transmitStatus returns TSR. Its CODE is a mailbox that is empty, or else the one that would be sent last.
func (c *bxcan) transmitStatus() uint32 {
	const codeShift, emptyShift, lowestShift = 24, 26, 29
	var empty uint32
	free, last, pending := -1, -1, 0
	for n := canBuffers - 1; n >= 0; n-- {
		if c.mailboxes[n].id&bxTXRQ == 0 {
			empty, free = empty|1<<n, n
		} else if pending++; last < 0 || c.goesBefore(last, n) {
			last = n
		}
	}
	if free < 0 {
		free = last
	}
	return c.tsr | uint32(free)<<codeShift | empty<<emptyShift | device.Bits(pending > 1, 1<<(lowestShift+last))
}

// goesBefore reports whether one pending mailbox has a higher priority than another.
func (c *bxcan) goesBefore(a, b int) bool {
	if c.mcr&bxTXFP != 0 {
		return c.asked[a] < c.asked[b]
	}
	first, second := c.mailboxes[a].frame(), c.mailboxes[b].frame()
	return first.Beats(&second) || a < b && !second.Beats(&first)
}

func (f *bxFIFO) controlWritten(_, written uint32) {
	if written&bxRFOM != 0 && f.count > 0 {
		copy(f.mailboxes[:], f.mailboxes[1:f.count])
		f.count, f.flags = f.count-1, f.flags&^bxFULL
	}
}

func (c *bxcan) mode() canMode {
	const prescaler, segment1, segment2, loopback, silent = 0x3FF, 0xF << 16, 7 << 20, 1 << 30, 1 << 31
	bit := uint64((c.btr&prescaler + 1) * (device.Extract(c.btr, segment1) + device.Extract(c.btr, segment2) + 3))
	return canMode{
		online: c.mcr&(bxINRQ|bxSLEEP) == 0 && !c.awaitsInit, loopback: c.btr&loopback != 0, silent: c.btr&silent != 0,
		untimed: !c.timed, bit: bit, dataBit: bit,
	}
}

func (c *bxcan) next() (frame wiring.CANFrame, buffer int, ok bool) {
	for n := range c.mailboxes {
		if c.mailboxes[n].id&bxTXRQ != 0 && (!ok || c.goesBefore(n, buffer)) {
			frame, buffer, ok = c.mailboxes[n].frame(), n, true
		}
	}
	return frame, buffer, ok
}

// timestamp returns the count of bits at the start of the frame, in its place in a mailbox. It counts only in time-triggered mode.
func (c *bxcan) timestamp() uint32 {
	return device.Bits(c.mcr&bxTTCM != 0, uint32(c.began/c.mode().bit)<<16)
}

func (c *bxcan) tried(n int, result canResult) {
	flag := uint32(bxTERR)
	switch m := &c.mailboxes[n]; result {
	case canSuccess:
		flag, m.length = bxTXOK, m.length&^bxTIME|c.timestamp()
	case canLostArbitration:
		flag = bxALST
	default:
	}
	c.tsr = c.tsr&^((bxALST|bxTERR)<<(8*n)) | flag<<(8*n)
	if result == canSuccess || c.mcr&bxNART != 0 || element(c.tsr, n, 8)&bxABRQ != 0 {
		c.finish(n)
	}
}

func (c *bxcan) received(frame *wiring.CANFrame) {
	m := mailboxOf(frame)
	n, filter, ok := c.filters.match(m.id, c.sharesFilters)
	if !ok {
		return
	}
	m.length |= filter<<8 | c.timestamp()
	f := &c.fifos[n]
	if f.count < canBuffers {
		f.mailboxes[f.count] = m
		f.count++
		f.flags |= device.Bits(f.count == canBuffers, bxFULL)
		return
	}
	if f.flags |= bxFOVR; c.mcr&bxRFLM == 0 {
		f.mailboxes[canBuffers-1] = m
	}
	c.reportOverrun(n)
}

func (c *bxcan) noted(result canResult) {
	c.esr = c.esr&^bxLEC | uint32(result)<<4
	c.msr |= device.Bits(result != canSuccess && c.ier&bxLECIE != 0, bxERRI)
	c.awaitsInit = c.isBusOff() && c.mcr&bxABOM == 0
}

func (c *bxcan) update() {
	c.proceed()
	// An acknowledgement of initialisation or sleep stays until the node is back on the bus.
	if asked := c.mcr & (bxINRQ | bxSLEEP); c.isOn() {
		c.msr &^= bxINRQ | bxSLEEP
	} else if asked != 0 {
		c.msr = c.msr&^(bxINRQ|bxSLEEP) | asked | device.Bits(asked&^c.msr&bxSLEEP != 0 && c.ier&bxSLKIE != 0, bxSLAKI)
	}
	c.msr &^= device.Bits(c.msr&bxSLEEP == 0, bxSLAKI)

	states := device.Bits(c.hasWarning(), 1) | device.Bits(c.isPassive(), 2) | device.Bits(c.isBusOff(), 4)
	c.msr |= device.Bits(states&^c.esr&(c.ier>>8)&bxStates != 0, bxERRI)
	c.esr = c.esr&bxLEC | states | min(c.tec, 0xFF)<<16 | c.rec<<24

	c.txIRQ.Set(c.ier&1 != 0 && c.tsr&(bxRQCP*bxEachMailbox) != 0)
	for n, f := range c.fifos {
		c.rxIRQs[n].Set((min(f.count, 1)|f.flags>>2)&element(c.ier>>1, n, 3) != 0)
	}
	c.changeIRQ.Set(c.msr&bxERRI != 0 && c.ier&bxERRIE != 0 || c.msr&bxSLAKI != 0 && c.ier&bxSLKIE != 0)
}
