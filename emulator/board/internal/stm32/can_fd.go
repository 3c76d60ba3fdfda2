package stm32

import (
	"math/bits"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

const (
	fdINIT = 1 << 0 // in CCCR
	fdCCE  = 1 << 1
	fdASM  = 1 << 2
	fdCSA  = 1 << 3
	fdCSR  = 1 << 4
	fdMON  = 1 << 5
	fdDAR  = 1 << 6
	fdTEST = 1 << 7
	fdFDOE = 1 << 8
	fdBRSE = 1 << 9

	fdLBCK = 1 << 4 // in TEST

	fdNew  = 1 << 0 // in IR, for each of the FIFOs
	fdFull = 1 << 1
	fdLost = 1 << 2
	fdHPM  = 1 << 6
	fdTC   = 1 << 7
	fdTCF  = 1 << 8
	fdTFE  = 1 << 9
	fdTSW  = 1 << 13
	fdPEA  = 1 << 21

	fdLEC    = 7 // in PSR, where 7 says that nothing has happened since it was read
	fdDLEC   = 7 << 8
	fdStates = 7 << 5 // EP, EW and BO, which IR has at bit 17
	fdRBRS   = 1 << 12
	fdREDL   = 1 << 13

	fdTFQM = 1 << 24 // in TXBC: the buffers are a queue by priority, and not a FIFO

	fdAllBuffers = 1<<canBuffers - 1
)

// fdcan is the CAN FD controller of the STM32G4 (RM0440, 44). Its frames and filters lie in a [messageRAM].
type fdcan struct {
	canLink
	ram   *messageRAM
	words []uint32 // its part of the RAM
	irqs  [2]device.Interrupt
	fdcanState
}

type fdcanState struct {
	cccr, test, nbtp, dbtp, tdcr, rwd, tscc, tocc, psr         uint32
	ir, ie, ils, ile, rxgfc, xidam, hpms, txbc, txbtie, txbcie uint32

	pending, cancelling, sent, cancelled uint32 // with a bit for each buffer

	rings   [3]fdRing // the two FIFOs for frames, and that of the transmit events
	sending fdRing    // the buffers, while they are a FIFO

	errors    uint32 // ECR's CEL
	stampedAt uint64 // the tick at which the time stamp was 0
}

const fdEvents = 2

// An fdRing is the state of one of the FIFOs.
type fdRing struct{ get, count uint32 }

func (r *fdRing) put() uint32 { return (r.get + r.count) % canBuffers }

// acknowledged frees the elements up to the one with an index.
func (r *fdRing) acknowledged(_, index uint32) {
	if freed := (index+canBuffers-r.get)%canBuffers + 1; freed <= r.count {
		r.get, r.count = (r.get+freed)%canBuffers, r.count-freed
	}
}

// flagShift returns the place in IR of a FIFO's three flags.
func flagShift(ring uint32) uint32 { return [...]uint32{0, 3, 10}[ring] }

func newFDCAN(s *slot, ram *messageRAM) *fdcan {
	c := &fdcan{ram: ram, words: ram.partOf(instanceNumber(s.Name)), irqs: [...]device.Interrupt{s.newInterrupt("IT0"), s.newInterrupt("IT1")}}
	c.cccr = fdINIT // a frame may be sent to it before the first reset
	c.init(s, c)
	device.Keep(s.Block, &c.fdcanState)
	s.declare(c.registers()...)
	return c
}

func (c *fdcan) registers() []device.Register {
	const fromTIM3, testsPin, counterOn = 2, 3 << 5, 1
	protected := func(row device.Register) device.Register {
		return c.guard(row, settingRule(device.Word, c.configurable, "while its settings are protected", "set INIT and then CCE in CCCR first"))
	}
	status := func(name string, peek func() uint32) device.Register {
		return device.Register{Name: name, Peek: peek, Fields: rules{readOnly(device.Word)}}
	}
	rows := []device.Register{
		status("CREL", func() uint32 { return 0x32141218 }), status("ENDN", func() uint32 { return 0x87654321 }),
		{Name: "CCCR", Reset: fdINIT, Value: &c.cccr, OnWrite: c.controlWritten, Fields: rules{readOnly(fdCSA)}, Locked: c.lockedInControl},
		{Name: "TEST", Reset: 1 << 7, Value: &c.test, Fields: rules{readOnly(1 << 7), lacks(testsPin, "control of the TX pin")}, Locked: func() uint32 { return lockedIf(c.cccr&fdTEST == 0) }},
		protected(device.Register{Name: "NBTP", Reset: 0x06000A03, Value: &c.nbtp}), protected(device.Register{Name: "DBTP", Reset: 0xA33, Value: &c.dbtp}),
		protected(device.Register{Name: "TDCR", Value: &c.tdcr}), protected(device.Register{Name: "RWD", Value: &c.rwd}),
		protected(device.Register{Name: "TSCC", Value: &c.tscc, OnWrite: func(_, written uint32) {
			if written&3 == fromTIM3 {
				c.Lacks(0x20, "time stamps from TIM3")
			}
		}}),
		{Name: "TSCV", Peek: func() uint32 { return c.timestamp(c.Clock.Now()) }, Steady: device.Never, OnWrite: func(_, _ uint32) { c.stampedAt = c.Clock.Now() }},
		protected(device.Register{Name: "TOCC", Reset: 0xFFFF0000, Value: &c.tocc, Fields: rules{lacks(counterOn, "timeout counter")}}),
		status("TOCV", func() uint32 { return c.tocc >> 16 }),
		{Name: "ECR", Peek: c.errorCounts, OnRead: c.readErrorCounts, Fields: rules{readOnly(device.Word)}},
		{Name: "PSR", Reset: fdLEC | fdDLEC, Value: &c.psr, Peek: c.protocolStatus, OnRead: c.readProtocolStatus, Fields: rules{readOnly(device.Word)}},
		{Name: "IR", Value: &c.ir, Fields: rules{oneClears(device.Word)}}, {Name: "IE", Value: &c.ie, Fields: rules{lacks(fdTSW, "interrupt when the time stamp wraps")}},
		{Name: "ILS", Value: &c.ils}, {Name: "ILE", Value: &c.ile},
		protected(device.Register{Name: "RXGFC", Value: &c.rxgfc}), protected(device.Register{Name: "XIDAM", Reset: fdExtendedID, Value: &c.xidam}),
		status("HPMS", func() uint32 { return c.hpms }),
		protected(device.Register{Name: "TXBC", Value: &c.txbc}), status("TXFQS", c.bufferStatus),
		status("TXBRP", func() uint32 { return c.pending }), status("TXBTO", func() uint32 { return c.sent }), status("TXBCF", func() uint32 { return c.cancelled }),
		{Name: "TXBAR", OnWrite: c.requestsAdded}, {Name: "TXBCR", Peek: func() uint32 { return c.cancelling }, OnWrite: c.cancellationsAdded},
		{Name: "TXBTIE", Value: &c.txbtie}, {Name: "TXBCIE", Value: &c.txbcie},
	}
	for n, names := range [...][2]string{{"RXFS[0]", "RXFA[0]"}, {"RXFS[1]", "RXFA[1]"}, {"TXEFS", "TXEFA"}} {
		r := &c.rings[n]
		rows = append(rows, device.Register{Name: names[1], OnWrite: r.acknowledged}, status(names[0], func() uint32 {
			return r.count | r.get<<8 | r.put()<<16 | r.count/canBuffers<<24 | device.Bits(c.ir>>flagShift(uint32(n))&fdLost != 0, 1<<25)
		}))
	}
	if c.Name == "FDCAN1" {
		return append(rows, protected(device.Register{Name: "CKDIV", Value: &c.ram.divider}))
	}
	return append(rows, device.Register{Name: "CKDIV"})
}

// Reset implements [emulator.Device].
func (c *fdcan) Reset(cause emulator.ResetCause) {
	c.fdcanState = fdcanState{}
	c.reset(cause)
}

// Armed implements [emulator.ListeningDevice].
func (c *fdcan) Armed() []emulator.Armed {
	const ir, rxf0s, rxf1s, onReceiving = 0x50, 0x90, 0x98, 0x7F
	enabled := c.ie & onReceiving
	return c.armed(device.EffectOf(c.irqs[0], enabled&c.flagsOfLine(0) != 0).And(device.EffectOf(c.irqs[1], enabled&c.flagsOfLine(1) != 0)), ir, rxf0s, rxf1s)
}

func (c *fdcan) configurable() bool { return c.cccr&(fdINIT|fdCCE) == fdINIT|fdCCE }

// lockedInControl returns the bits of CCCR that cannot change. The modes for tests can be left at any time.
func (c *fdcan) lockedInControl() uint32 {
	if c.configurable() {
		return 0
	}
	return ^(fdINIT | fdCSR | device.Bits(c.cccr&fdINIT != 0, fdCCE) | c.cccr&(fdASM|fdMON|fdTEST))
}

func (c *fdcan) controlWritten(old, _ uint32) {
	c.cccr &^= fdCSA | device.Bits(c.cccr&fdINIT == 0, fdCCE)
	c.cccr |= device.Bits(c.cccr&fdCSR != 0, fdCSA|fdINIT)
	c.test &^= device.Bits(c.cccr&fdTEST == 0, fdLBCK)
	if c.cccr&^old&fdCCE != 0 {
		c.pending, c.cancelling, c.sent, c.cancelled, c.hpms, c.rings, c.sending = 0, 0, 0, 0, 0, [3]fdRing{}, fdRing{}
	}
}

func (c *fdcan) timestamp(tick uint64) uint32 {
	const source, internal, prescaler = 3, 1, 0xF << 16
	count := (tick - min(tick, c.stampedAt)) / (c.mode().bit * uint64(device.Extract(c.tscc, prescaler)+1))
	return device.Bits(c.tscc&source == internal, uint32(uint16(count)))
}

func (c *fdcan) errorCounts() uint32 {
	return min(c.tec, 0xFF) | min(c.rec, canPassive-1)<<8 | c.rec/canPassive<<15 | c.errors<<16
}

func (c *fdcan) readErrorCounts() uint32 {
	defer func() { c.errors = 0 }()
	return c.errorCounts()
}

func (c *fdcan) protocolStatus() uint32 {
	return c.psr | [...]uint32{canIdle: 1, canStarting: 1, canReceiving: 2, canSending: 3}[c.phase]<<3
}

func (c *fdcan) readProtocolStatus() uint32 {
	defer func() { c.psr = c.psr&^(fdRBRS|fdREDL) | fdLEC | fdDLEC }()
	return c.protocolStatus()
}

func (c *fdcan) bufferStatus() uint32 {
	const full = 1 << 21
	if c.txbc&fdTFQM != 0 {
		return uint32(bits.TrailingZeros32(^c.pending))%canBuffers<<16 | device.Bits(c.pending == fdAllBuffers, full)
	}
	r := &c.sending
	return canBuffers - r.count | r.get<<8 | r.put()<<16 | device.Bits(r.count == canBuffers, full)
}

func (c *fdcan) requestsAdded(_, written uint32) {
	if added := written & fdAllBuffers &^ c.pending; c.cccr&fdCCE == 0 {
		c.pending, c.sent, c.cancelled = c.pending|added, c.sent&^added, c.cancelled&^added
		c.sending.count = min(c.sending.count+uint32(bits.OnesCount32(added)), canBuffers)
	}
}

func (c *fdcan) cancellationsAdded(_, written uint32) {
	for n := range canBuffers {
		switch {
		case written>>n&1 == 0 || c.cccr&fdCCE != 0:
		case c.isSending(n):
			c.cancelling |= 1 << n
		default:
			c.finish(1<<n, false, true)
		}
	}
}

// finish ends the request of a buffer, given its bit.
func (c *fdcan) finish(buffer uint32, sent, cancelled bool) {
	c.ir |= device.Bits(sent && c.txbtie&buffer != 0, fdTC) | device.Bits(cancelled && c.txbcie&buffer != 0, fdTCF) | device.Bits(c.pending == buffer, fdTFE)
	c.sent, c.cancelled = c.sent|device.Bits(sent, buffer), c.cancelled|device.Bits(cancelled, buffer)
	c.pending, c.cancelling = c.pending&^buffer, c.cancelling&^buffer
	for r := &c.sending; r.count > 0 && c.pending>>r.get&1 == 0; {
		r.acknowledged(0, r.get)
	}
}

func (c *fdcan) mode() canMode {
	const (
		prescaler, segment1, segment2             = 0x1FF << 16, 0xFF << 8, 0x7F
		dataPrescaler, dataSegment1, dataSegment2 = 0x1F << 16, 0x1F << 8, 0xF << 4
	)
	ticks := func(register, prescaler, segment1, segment2 uint32) uint64 {
		quanta := device.Extract(register, segment1) + device.Extract(register, segment2) + 3
		return uint64(max(1, 2*c.ram.divider) * (device.Extract(register, prescaler) + 1) * quanta)
	}
	return canMode{
		online: c.cccr&fdINIT == 0, loopback: c.test&fdLBCK != 0, silent: c.cccr&(fdMON|fdASM) != 0, fd: c.cccr&fdFDOE != 0,
		bit: ticks(c.nbtp, prescaler, segment1, segment2), dataBit: ticks(c.dbtp, dataPrescaler, dataSegment1, dataSegment2),
	}
}

func (c *fdcan) next() (frame wiring.CANFrame, buffer int, ok bool) {
	for i := range canBuffers {
		n := (int(device.Bits(c.txbc&fdTFQM == 0, c.sending.get)) + i) % canBuffers
		if c.pending>>n&1 == 0 {
			continue
		}
		if candidate := c.frameToSend(n); !ok || c.txbc&fdTFQM != 0 && candidate.Beats(&frame) {
			frame, buffer, ok = candidate, n, true
		}
	}
	return frame, buffer, ok
}

func (c *fdcan) tried(n int, result canResult) {
	cancelling := c.cancelling>>n&1 != 0
	if result == canSuccess {
		c.storeEvent(n, cancelling || c.cccr&fdDAR != 0)
	}
	if result == canSuccess || cancelling || c.cccr&fdDAR != 0 {
		c.finish(1<<n, result == canSuccess, cancelling || result != canSuccess)
	}
}

func (c *fdcan) noted(result canResult) {
	c.psr = c.psr&^(fdLEC|device.Bits(c.frame.FastData && result == canSuccess, fdDLEC)) | uint32(result)
	if result != canSuccess {
		c.ir, c.errors = c.ir|fdPEA, min(c.errors+1, 0xFF)
	}
	c.cccr |= device.Bits(c.isBusOff(), fdINIT)
}

// flagsOfLine returns those of IR that lead to an interrupt line. ILS has a bit for each group of them.
func (c *fdcan) flagsOfLine(line int) (flags uint32) {
	for n, group := range [...]uint32{7, 7 << 3, 7 << 6, 0xF << 9, 7 << 13, 3 << 16, 0x3F << 18} {
		flags |= device.Bits(int(c.ils>>n&1) == line && c.ile>>line&1 != 0, group)
	}
	return flags
}

func (c *fdcan) update() {
	c.proceed()
	states := device.Bits(c.isPassive(), 1<<5) | device.Bits(c.hasWarning(), 1<<6) | device.Bits(c.isBusOff(), 1<<7)
	c.ir |= (c.psr&fdStates ^ states) << (17 - 5)
	c.psr = c.psr&^fdStates | states
	for line, irq := range c.irqs {
		irq.Set(c.ir&c.ie&c.flagsOfLine(line) != 0)
	}
}
