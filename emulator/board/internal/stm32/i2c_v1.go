package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

const (
	i2cOAR1 = 0x08
	i2cDR   = 0x10
)

// The fields of CR1.
const (
	i2cPE    = 1 << 0
	i2cSTART = 1 << 8
	i2cSTOP  = 1 << 9
	i2cACK   = 1 << 10
	i2cPOS   = 1 << 11
	i2cSWRST = 1 << 15
)

// The fields of CR2.
const (
	i2cITERREN = 1 << 8
	i2cITEVTEN = 1 << 9
	i2cITBUFEN = 1 << 10
	i2cDMAEN   = 1 << 11
	i2cLAST    = 1 << 12
)

// The flags in SR1 and SR2.
const (
	i2cSB   = 1 << 0
	i2cADDR = 1 << 1
	i2cBTF  = 1 << 2
	i2cRXNE = 1 << 6
	i2cTXE  = 1 << 7
	i2cAF   = 1 << 10

	i2cMSL  = 1 << 0
	i2cBUSY = 1 << 1
	i2cTRA  = 1 << 2
)

// The fields of OAR1 and CCR.
const (
	i2cAddress = 0x3FF

	i2cDivisor = 0xFFF
	i2cDuty    = 1 << 14
	i2cFast    = 1 << 15
)

// i2cV1 is the STM32F4's I2C, as a master (RM0090, 27). What it does on the bus is in i2c_v1_master.go.
type i2cV1 struct {
	i2cPort
	i2cState
}

type i2cState struct {
	cr1, cr2, oar1, oar2, dr, sr1, sr2, ccr, trise, fltr uint32

	origin  uint32 // the last write to CR1
	phase   i2cPhase
	step    i2cStep
	shifter byte

	loaded       bool // DR holds a byte to send
	sawADDR      bool // SR1 was read with ADDR set, so a read of SR2 clears it
	firstByteDue bool // a read has its first byte to come, even if STOP is already set
	lastACK      bool // the ACK bit as the last byte ended, which POS applies to this one
	wasMaster    bool // it has made a start condition since it was reset
}

func newI2CV1(s *slot) *i2cV1 {
	i := &i2cV1{}
	i.i2cPort = newI2CPort(s, i.finishStep)
	device.Keep(s.Block, &i.i2cState)
	s.AfterWrite = func() {
		if i.cr2&i2cITEVTEN != 0 {
			i.checkSlave()
		}
		i.update()
	}
	s.declare(i.registers()...)
	return i
}

func (i *i2cV1) registers() []device.Register {
	return []device.Register{
		{Name: "CR1", Value: &i.cr1, OnWrite: i.controlWritten, Fields: rules{lacks(1<<1, "SMBus mode"), lacks(1<<5, "packet error checking")}},
		{Name: "CR2", Value: &i.cr2},
		{Name: "OAR1", Value: &i.oar1, Fields: plain("BIT14", 1<<14)}, // it has no name, but the manual asks firmware to keep it at 1
		{Name: "OAR2", Value: &i.oar2},
		{
			Name: "DR", Value: &i.dr, OnRead: i.readData,
			OnWrite: func(_, _ uint32) { i.sr1, i.loaded = i.sr1&^(i2cSB|i2cBTF|i2cRXNE), true },
			Steady:  func() bool { return i.sr1&i2cRXNE == 0 },
		},
		{Name: "SR1", Value: &i.sr1, OnRead: i.readStatus1, Fields: rules{readOnly(0xFF), zeroClears(device.Word)}},
		{Name: "SR2", Value: &i.sr2, OnRead: i.readStatus2, Steady: func() bool { return !i.sawADDR }, Fields: rules{readOnly(device.Word)}},
		{Name: "CCR", Value: &i.ccr},
		{Name: "TRISE", Reset: 2, Value: &i.trise},
		{Name: "FLTR", Value: &i.fltr},
	}
}

// Reset implements [emulator.Device].
func (i *i2cV1) Reset(cause emulator.ResetCause) {
	i.i2cState = i2cState{}
	i.Block.Reset(cause)
	i.abandon()
	i.update()
}

func (i *i2cV1) controlWritten(_, written uint32) {
	i.origin = i.PC()
	if written&i2cSWRST != 0 {
		i.i2cState = i2cState{}
		i.Block.Reset(emulator.SystemReset)
		i.cr1 = i2cSWRST
	}
	if i.cr1&i2cPE == 0 {
		i.abandon()
	}
}

func (i *i2cV1) readStatus1() uint32 {
	i.sawADDR = i.sr1&i2cADDR != 0
	i.checkSlave()
	return i.sr1
}

func (i *i2cV1) readStatus2() uint32 {
	if i.sawADDR {
		i.sr1, i.sawADDR = i.sr1&^i2cADDR, false
		i.update()
	}
	return i.sr2
}

// readData returns DR. A further byte that waits in the shift register then takes its place.
func (i *i2cV1) readData() uint32 {
	data := i.dr
	if i.sr1&(i2cRXNE|i2cBTF) == i2cRXNE|i2cBTF {
		i.dr, i.sr1 = uint32(i.shifter), i.sr1&^i2cBTF
	} else {
		i.sr1 &^= i2cRXNE | i2cBTF
	}
	i.update()
	return data
}

// checkSlave is called when firmware waits for an event. If it has an address, and
// has never asked to be the master, then it waits for another master.
func (i *i2cV1) checkSlave() {
	if i.cr1&(i2cPE|i2cACK|i2cSTART) == i2cPE|i2cACK && (i.oar1|i.oar2)&i2cAddress != 0 && !i.wasMaster {
		i.Lacks(i2cOAR1, "slave mode")
	}
}

func (i *i2cV1) update() {
	if i.cr1&i2cPE != 0 && !i.done.Scheduled() && i.sr1&i2cADDR == 0 {
		i.proceed()
	}
	i.sr1 = i.sr1&^i2cTXE | device.Bits(i.phase == i2cSending && !i.loaded, i2cTXE)
	events := i2cSB | i2cADDR | i2cBTF | device.Bits(i.cr2&i2cITBUFEN != 0, i2cTXE|i2cRXNE)
	i.event.Set(i.cr2&i2cITEVTEN != 0 && i.sr1&events != 0)
	i.failure.Set(i.cr2&i2cITERREN != 0 && i.sr1&i2cAF != 0)
	i.txDMA.set(i.cr2&i2cDMAEN != 0 && i.sr1&(i2cTXE|i2cADDR) == i2cTXE)
	i.rxDMA.set(i.cr2&i2cDMAEN != 0 && i.sr1&i2cRXNE != 0)
}
