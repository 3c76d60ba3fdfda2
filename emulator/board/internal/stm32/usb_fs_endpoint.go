package stm32

import (
	"encoding/binary"
	"fmt"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

const usbEndpoints = 8

// The fields of an endpoint's register. Those for receiving lie 8 bits above those for sending.
const (
	epEA     = 0xF
	epSTATTX = 3 << 4
	epDTOGTX = 1 << 6
	epCTRTX  = 1 << 7
	epKIND   = 1 << 8
	epTYPE   = 3 << 9
	epSETUP  = 1 << 11
	epSTATRX = epSTATTX << 8
	epDTOGRX = epDTOGTX << 8
	epCTRRX  = epCTRTX << 8

	epToggled = epSTATTX | epDTOGTX | epSTATRX | epDTOGRX // a write of 1 flips these
)

// The values of EP_TYPE and of a STAT field.
const (
	epBulk, epControl, epIsochronous    = 0, 1, 2
	epDisabled, epStall, epNAK, epValid = 0, 1, 2, 3
)

// A usbDirection is the shift of a direction's fields in an endpoint's register.
type usbDirection uint8

const usbIn, usbOut usbDirection = 0, 8

type usbEndpoint struct {
	register uint32

	// starved says that firmware has both buffers of a double-buffered endpoint, which then answers NAK.
	starved bool
}

func (e *usbEndpoint) field(d usbDirection, bits uint32) bitField {
	return bitField{&e.register, bits << d}
}

func (e usbEndpoint) is(kind uint32) bool { return device.Extract(e.register, epTYPE) == kind }

func (e usbEndpoint) hasTwoBuffers() bool {
	return e.is(epIsochronous) || e.is(epBulk) && e.register&epKIND != 0
}

func (e usbEndpoint) isUrgent() bool { return e.register&(epCTRRX|epCTRTX) != 0 && e.hasTwoBuffers() }

func (u *usbFS) endpointRegisters() (rows []device.Register) {
	for n := range u.endpoints {
		e := &u.endpoints[n]
		rows = append(rows, device.Register{
			Name: fmt.Sprintf("EP%dR", n), Value: &e.register, Fields: rules{writeOnly(epToggled), zeroClears(epCTRRX | epCTRTX), readOnly(epSETUP)},
			OnWrite: func(old, written uint32) {
				e.register ^= written & epToggled
				e.starved = e.starved && written&(epDTOGTX|epDTOGRX) == 0
				if e.register != old {
					number := int(e.register & epEA)
					u.usb.Retry(wiring.USBIn(number) | wiring.USBOut(number))
				}
			},
		})
	}
	return rows
}

// endpointFor returns the index of the register that answers a token, or -1.
func (u *usbFS) endpointFor(to wiring.USBToken, d usbDirection) int {
	if u.cntr&(usbFRES|usbPDWN) != 0 || !u.usbClockWorks(u.connectedAt) || u.daddr != usbEF|uint32(to.Address) {
		return -1
	}
	for n := range u.endpoints {
		if e := &u.endpoints[n]; e.register&epEA == uint32(to.Endpoint) && e.field(d, epSTATTX).get() != epDisabled {
			return n
		}
	}
	return -1
}

// refusal returns the answer of an endpoint that is not ready.
func (e *usbEndpoint) refusal(d usbDirection) (answer wiring.USBHandshake, refuses bool) {
	switch status := e.field(d, epSTATTX).get(); {
	case status == epStall:
		return wiring.USBStall, true
	case status == epNAK || e.starved:
		return wiring.USBNak, true
	}
	return wiring.USBAck, false
}

// descriptor returns where the packet memory has the address and the count of the buffer that an endpoint uses next.
func (u *usbFS) descriptor(n int, d usbDirection) uint32 {
	second := d == usbOut
	if e := &u.endpoints[n]; e.hasTwoBuffers() {
		second = e.field(d, epDTOGTX).isSet()
	}
	return u.btable + 8*uint32(n) + device.Bits(second, 4)
}

// receive puts a packet into an endpoint's buffer, and reports whether it fits.
func (u *usbFS) receive(n int, data []byte) bool {
	const count, blocks, largeBlocks = 0x3FF, 0x1F << 10, 1 << 15
	at := u.descriptor(n, usbOut)
	counts := u.memory.half(at + 2)
	room := 2 * device.Extract(counts, blocks)
	if counts&largeBlocks != 0 {
		room = 32 * (device.Extract(counts, blocks) + 1)
	}
	if len(data) > int(room) {
		u.report(finding.USBController, u.connectedAt, fmt.Sprintf("has room for %d bytes at endpoint %d and is sent %d, so it stalls", room, u.endpoints[n].register&epEA, len(data)),
			"give the buffer the size of the endpoint's largest packet in its COUNT_RX")
		return false
	}
	copy(u.buffer(at, len(data)), data)
	u.memory.setHalf(at+2, counts&^count|uint32(len(data)))
	return true
}

// buffer returns the start of the one that a descriptor points to.
func (u *usbFS) buffer(descriptor uint32, length int) []byte {
	memory := u.memory.contents()
	start := min(int(u.memory.half(descriptor)&^1), len(memory))
	if start+length > len(memory) {
		u.report(finding.USBController, u.connectedAt, fmt.Sprintf("has a buffer that reaches past its %d bytes of packet memory, so data is lost", len(memory)),
			"check the addresses in the table of buffers")
	}
	return memory[start:min(start+length, len(memory))]
}

// complete ends a transaction. An endpoint with one buffer then answers NAK until firmware has dealt with it.
func (u *usbFS) complete(n int, d usbDirection) {
	e := &u.endpoints[n]
	e.register = e.register ^ epDTOGTX<<d | epCTRTX<<d
	switch {
	case !e.hasTwoBuffers():
		e.field(d, epSTATTX).set(epNAK)
	case e.is(epBulk): // the other direction's toggle says which buffer is firmware's
		e.starved = e.field(usbIn, epDTOGTX).get() == e.field(usbOut, epDTOGTX).get()
	}
	u.update()
}

// Setup implements [wiring.USBController]. While firmware has yet to see the last packet, the controller lets the host try again.
func (u *usbFS) Setup(to wiring.USBToken, request [8]byte) wiring.USBHandshake {
	n := u.endpointFor(to, usbOut)
	if n < 0 || !u.endpoints[n].is(epControl) || u.endpoints[n].register&epCTRRX != 0 || !u.receive(n, request[:]) {
		return wiring.USBNoAnswer
	}
	e := &u.endpoints[n]
	e.register = e.register&^epDTOGRX | epSETUP | epDTOGTX
	e.field(usbIn, epSTATTX).set(epNAK)
	u.complete(n, usbOut)
	return wiring.USBAck
}

// Out implements [wiring.USBController].
func (u *usbFS) Out(to wiring.USBToken, packet wiring.USBPacket) wiring.USBHandshake {
	n := u.endpointFor(to, usbOut)
	if n < 0 {
		return wiring.USBNoAnswer
	}
	e := &u.endpoints[n]
	switch answer, refuses := e.refusal(usbOut); {
	case refuses:
		return answer
	case !e.is(epIsochronous) && packet.Data1 != (e.register&epDTOGRX != 0):
		return wiring.USBDiscarded
	case e.is(epControl) && e.register&epKIND != 0 && len(packet.Data) > 0, !u.receive(n, packet.Data): // it expects a status stage
		return wiring.USBStall
	}
	e.register &^= device.Bits(e.register&epCTRRX == 0, epSETUP)
	u.complete(n, usbOut)
	return wiring.USBAck
}

// In implements [wiring.USBController].
func (u *usbFS) In(to wiring.USBToken) (wiring.USBPacket, wiring.USBHandshake) {
	const count = 0x3FF
	n := u.endpointFor(to, usbIn)
	if n < 0 {
		return wiring.USBPacket{}, wiring.USBNoAnswer
	}
	e, at := &u.endpoints[n], u.descriptor(n, usbIn)
	if answer, refuses := e.refusal(usbIn); refuses {
		return wiring.USBPacket{}, answer
	}
	return wiring.USBPacket{Data: u.buffer(at, int(u.memory.half(at+2)&count)), Data1: e.register&epDTOGTX != 0 && !e.is(epIsochronous)}, wiring.USBAck
}

// InDone implements [wiring.USBController].
func (u *usbFS) InDone(to wiring.USBToken) {
	for n := range u.endpoints {
		if e := &u.endpoints[n]; e.register&epEA == uint32(to.Endpoint) && e.field(usbIn, epSTATTX).get() != epDisabled {
			u.complete(n, usbIn)
			return
		}
	}
}

// packetMemory holds the controller's buffers and their table. It is 16 bits wide. On the older
// STM32F3s each halfword takes a word of the core's addresses.
type packetMemory struct {
	*slot
	size, spread uint32
	bytes        [1024]byte
}

func newPacketMemory(s *slot) *packetMemory {
	m := &packetMemory{slot: s, size: 1024, spread: 1}
	if s.at.Version != "usbram_16x2_1024" {
		m.size, m.spread = 512, 2
	}
	device.Keep(s.Block, &m.bytes)
	return m
}

func (m *packetMemory) contents() []byte { return m.bytes[:m.size] }

func (m *packetMemory) half(at uint32) uint32 {
	return uint32(binary.LittleEndian.Uint16(m.bytes[at%m.size&^1:]))
}

func (m *packetMemory) setHalf(at, value uint32) {
	binary.LittleEndian.PutUint16(m.bytes[at%m.size&^1:], uint16(value))
}

// place returns where in the memory the halfword lies that an access is for.
func (m *packetMemory) place(offset uint32, size uint8) uint32 {
	if size == 4 && m.spread == 1 {
		m.report(finding.USBController, 0, "is accessed by words, of which only the lower half counts", "copy to and from the packet memory by halfwords")
	}
	return offset / (2 * m.spread) * 2
}

// Read implements [emulator.Device].
func (m *packetMemory) Read(offset uint32, size uint8) uint32 {
	return m.half(m.place(offset, size)) >> (offset % 2 * 8)
}

// Write implements [emulator.Device].
func (m *packetMemory) Write(offset uint32, size uint8, value uint32) {
	if at := m.place(offset, size); size == 1 {
		m.bytes[(at+offset%2)%m.size] = byte(value)
	} else {
		m.setHalf(at, value)
	}
}
