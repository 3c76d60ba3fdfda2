package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

// The fields of CR1. TXIE to TCIE each lie in the place of their flags in ISR.
const (
	i2cADDRIE  = 1 << 3
	i2cTXDMAEN = 1 << 14
	i2cRXDMAEN = 1 << 15
)

// The fields of CR2.
const (
	i2cSADD    = 0x7F << 1
	i2cRead    = 1 << 10
	i2cADD10   = 1 << 11
	i2cStart   = 1 << 13
	i2cStop    = 1 << 14
	i2cNBYTES  = 0xFF << 16
	i2cRELOAD  = 1 << 24
	i2cAUTOEND = 1 << 25
)

// The flags in ISR.
const (
	i2cEmpty    = 1 << 0 // TXE
	i2cTXIS     = 1 << 1
	i2cReceived = 1 << 2 // RXNE
	i2cNACKF    = 1 << 4
	i2cSTOPF    = 1 << 5
	i2cTC       = 1 << 6
	i2cTCR      = 1 << 7
	i2cBusy     = 1 << 15
)

// i2cV2 is the I2C of every family but the STM32F4, whose FMPI2C it is, as a master (RM0440, 41). Firmware
// says how many bytes a transfer has, and the peripheral makes the conditions and acknowledgements around them.
type i2cV2 struct {
	i2cPort
	i2cV2State
}

type i2cV2State struct {
	cr1, cr2, oar1, oar2, timingr, isr, rxdr, txdr uint32
	i2cTransfer

	origin    uint32 // the write that asked for the transfer
	wasMaster bool   // it has made a start condition since it was reset
	polls     int    // reads of ISR until then
}

type i2cTransfer struct {
	step      i2cStep
	addressed bool // a device has acknowledged its address, and no NACK or stop has followed
	reading   bool
	left      uint32 // of the bytes of NBYTES, those that have yet to begin on the bus

	shifter byte
	holding bool // the shift register has a byte for which RXDR has no room
}

func newI2CV2(s *slot) *i2cV2 {
	const smbus, pec, timeouts = 7 << 20, 1 << 23, 1<<15 | 1<<31
	i := &i2cV2{}
	i.i2cPort = newI2CPort(s, i.finishStep)
	device.Keep(s.Block, &i.i2cV2State)
	s.AfterWrite = i.update
	s.declare([]device.Register{
		{Name: "CR1", Value: &i.cr1, OnWrite: i.controlWritten, Fields: rules{lacks(smbus, "SMBus mode"), lacks(pec, "packet error checking")}},
		{Name: "CR2", Value: &i.cr2, OnWrite: i.transferWritten, Fields: rules{oneSets(i2cStart | i2cStop), writeOnly(1 << 15), lacks(i2cADD10, "10-bit addressing")}},
		{Name: "OAR1", Value: &i.oar1},
		{Name: "OAR2", Value: &i.oar2},
		{Name: "TIMINGR", Value: &i.timingr},
		{Name: "TIMEOUTR", Fields: rules{lacks(timeouts, "timeouts")}},
		{Name: "ISR", Reset: i2cEmpty, Value: &i.isr, Fields: rules{oneSets(i2cEmpty), readOnly(device.Word)}, OnRead: i.readStatus, Peek: func() uint32 { return i.isr }},
		{Name: "ICR", Fields: rules{writeOnly(device.Word)}, OnWrite: func(_, written uint32) { i.isr &^= written & (i2cNACKF | i2cSTOPF) }},
		{
			Name: "RXDR", Value: &i.rxdr, Fields: rules{readOnly(device.Word)}, OnRead: i.readData,
			Peek: func() uint32 { return i.rxdr }, Steady: func() bool { return i.isr&i2cReceived == 0 },
		},
		{
			Name: "TXDR", Value: &i.txdr, Locked: func() uint32 { return lockedIf(i.isr&i2cEmpty == 0) },
			OnWrite: func(_, _ uint32) { i.isr &^= i2cEmpty },
		},
	}...)
	return i
}

// Reset implements [emulator.Device].
func (i *i2cV2) Reset(cause emulator.ResetCause) {
	i.i2cV2State = i2cV2State{}
	i.Block.Reset(cause)
	i.abandon()
	i.update()
}

// abandon lets go of the bus at once.
func (i *i2cV2) abandon() {
	i.done.Cancel()
	i.wires.Stop()
	i.cr2, i.isr, i.i2cTransfer = i.cr2&^(i2cStart|i2cStop), i2cEmpty, i2cTransfer{}
}

func (i *i2cV2) controlWritten(_, _ uint32) {
	if i.cr1&i2cPE == 0 {
		i.abandon()
	}
	if i.cr1&i2cADDRIE != 0 {
		i.checkSlave()
	}
}

func (i *i2cV2) transferWritten(_, written uint32) {
	switch {
	case i.cr1&i2cPE == 0:
		i.abandon()
	case i.isr&i2cTCR != 0 && written&i2cNBYTES != 0:
		i.isr, i.left = i.isr&^i2cTCR, device.Extract(written, i2cNBYTES)
	}
	if written&i2cStart != 0 && i.cr1&i2cPE != 0 {
		i.origin = i.PC()
		i.checkKernelClock("no transfer begins")
	}
}

func (i *i2cV2) readStatus() uint32 {
	const address, pollsOfMaster = 0x3FF, 100 // a master looks at the bus before its first transfer, but not for long
	if i.oar1&address != 0 && i.polls < pollsOfMaster && !i.wasMaster {
		i.m.ReadCounts()
		if i.polls++; i.polls == pollsOfMaster {
			i.checkSlave()
		}
	}
	return i.isr
}

// checkSlave is called when firmware waits for an event. If it has an address, and
// has never asked to be the master, then it waits for another master.
func (i *i2cV2) checkSlave() {
	const addressEnabled = 1 << 15
	if i.cr1&i2cPE != 0 && (i.oar1|i.oar2)&addressEnabled != 0 && !i.wasMaster {
		i.Lacks(i2cOAR1, "slave mode")
	}
}

// readData returns RXDR. A further byte that waits in the shift register then takes its place.
func (i *i2cV2) readData() uint32 {
	data := i.rxdr
	if i.holding {
		i.rxdr, i.holding = uint32(i.shifter), false
	} else {
		i.isr &^= i2cReceived
	}
	i.update()
	return data
}

func (i *i2cV2) update() {
	if i.cr1&i2cPE != 0 && !i.done.Scheduled() {
		i.proceed()
	}
	i.isr = i.isr&^i2cTXIS | device.Bits(i.addressed && !i.reading && i.left > 0 && i.isr&i2cEmpty != 0, i2cTXIS)
	const events = i2cTXIS | i2cReceived | i2cNACKF | i2cSTOPF | i2cTC
	i.event.Set((i.isr|device.Bits(i.isr&i2cTCR != 0, i2cTC))&i.cr1&events != 0)
	i.txDMA.set(i.cr1&i2cTXDMAEN != 0 && i.isr&i2cTXIS != 0)
	i.rxDMA.set(i.cr1&i2cRXDMAEN != 0 && i.isr&i2cReceived != 0)
}

// proceed starts the next thing on the bus, if firmware has done its part.
func (i *i2cV2) proceed() {
	switch ended := i.addressed && i.left == 0; {
	case i.holding:
	case i.cr2&i2cStop != 0 && i.isr&i2cBusy != 0, ended && i.cr2&(i2cRELOAD|i2cAUTOEND) == i2cAUTOEND && i.isr&(i2cTC|i2cTCR) == 0:
		i.stop()
	case i.cr2&i2cStart != 0 && (!i.addressed || ended):
		i.isr, i.addressed, i.wasMaster = i.isr&^(i2cTC|i2cTCR)|i2cBusy, false, true
		i.begin(stepAddress, 1+byteBits)
	case !i.addressed:
		i.cr2 &^= i2cStop
	case ended && i.isr&(i2cTC|i2cTCR) != 0:
	case ended && i.cr2&i2cRELOAD != 0:
		i.isr |= i2cTCR
	case ended:
		i.isr |= i2cTC
	case i.reading:
		i.left--
		i.begin(stepReceive, byteBits)
	case i.isr&i2cEmpty == 0:
		i.shifter, i.isr, i.left = byte(i.txdr), i.isr|i2cEmpty, i.left-1
		i.begin(stepSend, byteBits)
	}
}

func (i *i2cV2) stop() {
	i.wires.Stop()
	i.isr, i.addressed = i.isr&^(i2cTC|i2cTCR), false
	i.begin(stepStop, 1)
}

// begin starts a step that lasts for some bits. Each has the low and the high time of
// TIMINGR, and the least time that the peripheral takes to see the two edges of SCL.
func (i *i2cV2) begin(step i2cStep, bits uint64) {
	const low, high, prescaler, syncTicks = 0xFF, 0xFF << 8, 0xF << 28, 4
	counts := device.Extract(i.timingr, low) + device.Extract(i.timingr, high) + 2
	i.step = step
	i.done.After(bits * uint64(counts*(device.Extract(i.timingr, prescaler)+1)+syncTicks))
}

func (i *i2cV2) finishStep() {
	acknowledged := true
	switch i.step {
	case stepStart, stepAddress:
		i.cr2 &^= i2cStart
		i.reading, i.left = i.cr2&i2cRead != 0, device.Extract(i.cr2, i2cNBYTES)
		i.addressed = i.reachesBus(i.origin, i.timingr != 0, "write TIMINGR before setting PE") && i.wires.Start(uint8(device.Extract(i.cr2, i2cSADD)), i.reading)
		acknowledged = i.addressed
	case stepSend:
		acknowledged = i.wires.Write(i.shifter)
	case stepReceive:
		if i.shifter, i.holding = i.wires.Read(), i.isr&i2cReceived != 0; !i.holding {
			i.rxdr, i.isr = uint32(i.shifter), i.isr|i2cReceived
		}
	case stepStop:
		i.cr2, i.isr = i.cr2&^i2cStop, i.isr&^i2cBusy|i2cSTOPF
	}
	if !acknowledged { // the stop follows by itself
		i.isr |= i2cNACKF
		i.stop()
	}
	i.update()
}
