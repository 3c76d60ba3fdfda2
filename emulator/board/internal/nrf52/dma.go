package nrf52

// The EasyDMA channels of the serial peripherals, and the registers of each.
const (
	regRXD = 0x534
	regTXD = 0x544

	dmaPTR    = 0x0
	dmaMAXCNT = 0x4
	dmaAMOUNT = 0x8
	dmaLIST   = 0xC
)

// dmaLayout declares the RXD and TXD channels, without their LIST registers.
func (c *chip) dmaLayout() []register {
	const stride = regTXD - regRXD
	return []register{
		word(regRXD+dmaPTR, fullWord, 0).times(2, stride),
		word(regRXD+dmaMAXCNT, c.maxCount, 0).times(2, stride),
		word(regRXD+dmaAMOUNT, readOnly, 0).times(2, stride),
	}
}

// A buffer is an EasyDMA transfer. It copies PTR and MAXCNT as it starts, so
// firmware can prepare the next one meanwhile.
type buffer struct {
	channel     uint32 // the offset of its PTR register
	addr        uint32
	count, done uint32
}

func (b *buffer) left() uint32 { return b.count - b.done }

// latch begins a transfer on the channel whose registers start at an offset.
func (b *block) latch(channel uint32) buffer {
	buf := buffer{channel: channel, addr: *b.reg(channel + dmaPTR), count: *b.reg(channel + dmaMAXCNT)}
	const arrayList = 1
	if list, ok := b.read(channel + dmaLIST); ok && list == arrayList {
		*b.reg(channel + dmaPTR) += buf.count
	}
	return buf
}

// account publishes how much of a transfer is done.
func (b *block) account(buf *buffer) { *b.reg(buf.channel + dmaAMOUNT) = buf.done }

// fetch reads the next byte of a transfer.
func (b *block) fetch(buf *buffer) byte {
	buf.done++
	return byte(b.dmaRead(buf.addr+buf.done-1, 1))
}

// deposit writes the next item of a transfer.
func (b *block) deposit(buf *buffer, size uint8, value uint32) {
	if addr := buf.addr + buf.done*uint32(size); b.reaches(addr, true) {
		b.m.BusWrite(addr, size, value)
	}
	buf.done++
}

func (b *block) dmaRead(addr uint32, size uint8) uint32 {
	if !b.reaches(addr, false) {
		return 0
	}
	value, _ := b.m.BusRead(addr, size)
	return value
}

// reaches reports whether EasyDMA can reach addr. Anywhere but in data RAM, such
// as in a constant in flash, the chip gives a fault or corrupts RAM.
func (b *block) reaches(addr uint32, write bool) bool {
	ok := addr-ramBase < b.ram
	if !ok {
		b.m.ReportUnmodelled(b.m.NameOf(b.base)+"'s EasyDMA outside RAM (an error on the chip)", addr, write)
	}
	return ok
}
