package stm32

import "github.com/embsim/embsim/emulator/device"

// An i2cPhase says what a master does when it has finished what it is doing.
//
//	idle ─START→ started ─DR→ sending or receiving ─NACK→ held
//
// Every phase goes back to started on START, and to idle on STOP.
type i2cPhase uint8

const (
	i2cIdle i2cPhase = iota
	i2cStarted
	i2cSending
	i2cReceiving
	i2cHeld
)

// abandon lets go of the bus at once.
func (i *i2cV1) abandon() {
	i.done.Cancel()
	i.wires.Stop()
	i.cr1 &^= i2cSTART | i2cSTOP | i2cACK | i2cPOS
	i.phase, i.sr1, i.sr2, i.loaded, i.sawADDR = i2cIdle, 0, 0, false, false
}

// proceed starts the next thing on the bus, if firmware has done its part.
func (i *i2cV1) proceed() {
	switch {
	case i.phase == i2cReceiving && i.firstByteDue:
		i.firstByteDue = false
		i.begin(stepReceive, byteBits)
	case i.cr1&i2cSTOP != 0 && i.phase != i2cIdle:
		i.endTransfer()
		i.wires.Stop()
		i.begin(stepStop, 1)
	case i.cr1&i2cSTART != 0:
		i.endTransfer()
		i.cr1, i.wasMaster = i.cr1&^i2cSTOP, true
		i.begin(stepStart, 1)
	case i.phase == i2cIdle:
		i.cr1 &^= i2cSTOP
	case i.phase == i2cStarted && i.loaded:
		i.shift(stepAddress)
	case i.phase == i2cSending && i.loaded:
		i.shift(stepSend)
	case i.phase == i2cReceiving && i.sr1&i2cBTF == 0:
		i.begin(stepReceive, byteBits)
	}
}

// endTransfer is called before a start or a stop condition. What has been received can still be read.
func (i *i2cV1) endTransfer() {
	i.sr1 &^= i2cSB | device.Bits(i.sr1&i2cRXNE == 0, i2cBTF)
	i.phase = i2cHeld
}

func (i *i2cV1) shift(step i2cStep) {
	i.shifter, i.loaded = byte(i.dr), false
	i.begin(step, byteBits)
}

// begin starts a step that lasts for some bits. A divisor that was never set counts as the smallest.
func (i *i2cV1) begin(step i2cStep, bits uint64) {
	periods := uint64(1 + 1) // of the divided clock, while SCL is high and while it is low
	switch i.ccr & (i2cFast | i2cDuty) {
	case i2cFast:
		periods = 1 + 2
	case i2cFast | i2cDuty:
		periods = 9 + 16
	}
	i.step = step
	i.done.After(bits * periods * uint64(max(i.ccr&i2cDivisor, 1)))
}

func (i *i2cV1) finishStep() {
	switch i.step {
	case stepStart:
		i.phase, i.loaded = i2cStarted, false
		i.cr1 &^= i2cSTART
		i.sr1 |= i2cSB
		i.sr2 = i2cMSL | i2cBUSY
	case stepAddress:
		i.addressed()
	case stepSend:
		i.sent()
	case stepReceive:
		i.received()
	case stepStop:
		i.phase, i.cr1, i.sr2 = i2cIdle, i.cr1&^i2cSTOP, 0
	}
	i.update()
}

func (i *i2cV1) addressed() {
	const tenBitHeader = 0b11110
	if i.shifter>>3 == tenBitHeader {
		i.Lacks(i2cDR, "10-bit addressing")
	}
	switch read := i.shifter&1 != 0; {
	case !i.reachesBus(i.origin, i.ccr&i2cDivisor != 0, "write the divisor to CCR before setting PE") || !i.wires.Start(i.shifter>>1, read):
		i.phase, i.sr1 = i2cHeld, i.sr1|i2cAF
	case read:
		i.phase = i2cReceiving
		i.sr1 |= i2cADDR
		i.firstByteDue = true
		i.lastACK = i.cr1&i2cACK != 0
	default:
		i.phase = i2cSending
		i.sr1 |= i2cADDR
		i.sr2 |= i2cTRA
	}
}

func (i *i2cV1) sent() {
	if !i.wires.Write(i.shifter) {
		i.phase, i.sr1 = i2cHeld, i.sr1|i2cAF
	} else if !i.loaded {
		i.sr1 |= i2cBTF
	}
}

func (i *i2cV1) received() {
	unread := uint32(1)
	i.shifter = i.wires.Read()
	if i.sr1&i2cRXNE != 0 {
		i.sr1, unread = i.sr1|i2cBTF, 2
	} else {
		i.sr1, i.dr = i.sr1|i2cRXNE, uint32(i.shifter)
	}
	ack := i.cr1&i2cACK != 0
	if i.cr1&i2cPOS != 0 {
		ack, i.lastACK = i.lastACK, ack
	} else {
		i.lastACK = ack
	}
	if last := i.cr2&(i2cDMAEN|i2cLAST) == i2cDMAEN|i2cLAST && i.rxDMA.endsWithin(unread); last || !ack {
		i.phase = i2cHeld
	}
}
