package board_test

import (
	"fmt"
	"testing"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
	"github.com/embsim/embsim/scenario"
)

// canBit is the cycles of a bit at 1 Mbit/s, and canFrameTime is more than those of any classic frame.
const canBit, canFrameTime = 16, 170 * canBit

type canBench struct {
	namedBench
	bus  *wiring.CAN
	seen *[]string
}

func newCANBench(t *testing.T, chip, controller string) canBench {
	t.Helper()
	b := canBench{namedBench: newNamedBench(t, chip), seen: new([]string)}
	buses, err := b.Wiring().CANs(controller)
	b.ok(err)
	b.bus = buses[0]
	b.bus.OnTransmit(func(f wiring.CANFrame) { *b.seen = append(*b.seen, f.String()) })
	b.route("GPIOA", 9, 11, 12)
	return b
}

// arrive has the far node send frames, and waits for them.
func (b canBench) arrive(frames ...string) {
	for _, text := range frames {
		f, err := scenario.ParseCANFrame(text)
		b.ok(err)
		b.bus.Send(f.CANFrame)
	}
	b.wait(uint64(len(frames)) * canFrameTime)
}

// newBxCAN returns CAN1 on the bus, with a filter that passes all to FIFO 0 (RM0090, 32.4 and 32.9).
func newBxCAN(t *testing.T, mcr uint32) canBench {
	t.Helper()
	b := newCANBench(t, "stm32f446", "CAN1")
	b.has("CAN1.MSR", 3, 2)
	b.has("CAN1.TSR", device.Word, 0x1C000000)
	b.put("CAN1.MCR", 1)
	b.has("CAN1.MSR", 3, 1)
	b.put("CAN1.BTR", 12<<16|1<<20)
	b.put("CAN1.FS1R", 1)
	b.put("CAN1.FA1R", 1)
	b.put("CAN1.FMR", 0x0E00)
	b.put("CAN1.MCR", mcr)
	b.changes("it joins after 11 idle bits", b.at("CAN1.MSR"), 0xC01, 0xC00, 11*canBit)
	return b
}

func TestBxCANSendsByPriorityOrInOrder(t *testing.T) {
	for mcr, want := range map[uint32][]string{0: {"001#", "002#R", "003#"}, 1 << 2: {"003#", "001#", "002#R"}} {
		b := newBxCAN(t, mcr)
		for n, id := range []uint32{3 << 21, 1 << 21, 2<<21 | 2} {
			b.put(fmt.Sprintf("CAN1.TX[%d]_TIR", n), id|1)
		}
		b.has("CAN1.TSR", 7<<26, 0)
		b.wait(3 * canFrameTime)
		b.same("the frames", *b.seen, want)
		b.has("CAN1.TSR", device.Word, 0x1C030303)
	}
}

func TestBxCANFrameTakesItsBits(t *testing.T) {
	b := newBxCAN(t, 0)
	b.put("CAN1.IER", 1)
	b.put("CAN1.TX[0]_TIR", 1)
	b.rises("CAN1.TSR", 1, (1+53)*canBit)
	b.same("its interrupt", b.pending(19), true)
}

func TestBxCANFiltersAndOverruns(t *testing.T) {
	b := newBxCAN(t, 0)
	b.put("CAN1.FMR", 0x0E01)
	b.put("CAN1.FB[0]_FR1", 0x100<<21)
	b.put("CAN1.FB[0]_FR2", 0x700<<21|4)
	b.put("CAN1.FM1R", 2) // bank 1 is a list of four, for FIFO 1
	b.put("CAN1.FFA1R", 2)
	b.put("CAN1.FB[1]_FR2", 0x234<<5|0x123<<21)
	b.put("CAN1.FA1R", 3)
	b.put("CAN1.FMR", 0x0E00)
	b.arrive("300#", "04000000#", "234#AABB", "123#01")
	b.has("CAN1.RFR[1]", 0xFF, 1)
	b.has("CAN1.RX[1]_RDTR", 0xFFFF, 2<<8|2)
	b.has("CAN1.RX[1]_RDLR", 0xFFFF, 0xBBAA)
	b.has("CAN1.RFR[0]", 0xFF, 1) // a wide filter comes before a narrow one
	b.noticed()

	b.arrive("101#02", "102#03", "103#04")
	b.has("CAN1.RFR[0]", 0xFF, 0x1B)
	b.noticed(finding.Overrun)
	for _, data := range []uint32{1, 2, 4} { // the newest has replaced the one before it
		b.has("CAN1.RX[0]_RDLR", 0xFF, data)
		b.put("CAN1.RFR[0]", 1<<5)
	}
	b.has("CAN1.RFR[0]", 3, 0)

	b.arrive("123##0")
	b.noticed(finding.BadSetting)
	b.has("CAN1.ESR", device.Word, 1<<24|2<<4)
}

// ISO 11898-1: a node that is alone becomes error passive and stays so, and any other error leads on to bus-off.
func TestBxCANCountsErrors(t *testing.T) {
	b := newBxCAN(t, 0)
	b.bus.Node.Silent = true
	b.put("CAN1.TX[0]_TIR", 1)
	b.wait(40 * canFrameTime)
	b.has("CAN1.ESR", device.Word, 128<<16|3<<4|3)

	b.bus.Node = wiring.CANNode{BitRate: 500_000}
	b.wait(40 * canFrameTime)
	b.has("CAN1.ESR", 7, 7)
	b.noticed(finding.BaudRate)
	b.same("the frames", len(*b.seen), 0)

	b.bus.Node.BitRate = 1_000_000
	b.put("CAN1.MCR", 1, 0)
	b.wait(128*11*canBit - 1)
	b.has("CAN1.ESR", 7, 7)
	b.wait(canFrameTime)
	b.has("CAN1.ESR", device.Word, 0)
	b.same("the frames", *b.seen, []string{"000#"})
}

func TestBxCANNeedsItsPins(t *testing.T) {
	b := newCANBench(t, "stm32f446", "CAN2")
	b.put("CAN2.MCR", 0)
	b.wait(canFrameTime)
	b.has("CAN2.MSR", 3, 2)
	b.noticed(finding.PinNotConnected)
}

// The message RAM of FDCAN1 (RM0440, 44.3.3).
const fdFilters, fdFIFO0, fdFIFO1, fdEvents, fdBuffers = 0x4000A400, 0x4000A4B0, 0x4000A588, 0x4000A660, 0x4000A678

func newFDCAN(t *testing.T, rxgfc uint32) canBench {
	t.Helper()
	b := newCANBench(t, "stm32g431", "FDCAN1")
	b.put("RCC.CCIPR", 2<<24)
	b.put("FDCAN1.NBTP", 0)
	b.noticed(finding.BadSetting)
	b.put("FDCAN1.CCCR", 3, 0x303)
	b.put("FDCAN1.DBTP", 1<<8) // 4 quanta
	b.put("FDCAN1.RXGFC", rxgfc)
	b.put("FDCAN1.CCCR", 0x300)
	b.wait(11 * canBit)
	b.has("FDCAN1.PSR", device.Word, 0x70F)
	return b
}

func TestFDCANSendsFastData(t *testing.T) {
	b := newFDCAN(t, 0)
	b.bus.Node = wiring.CANNode{BitRate: 1_000_000, DataBitRate: 4_000_000}
	b.set(fdBuffers, 0, 1<<30|0x1234567, 4, 0x5A<<24|1<<23|3<<20|9<<16, 8, 0x04030201, 12, 0x08070605, 16, 0x0C0B0A09)
	b.put("FDCAN1.TXBTIE", 1)
	b.put("FDCAN1.IE", 1<<7)
	b.put("FDCAN1.ILS", 1<<2)
	b.put("FDCAN1.ILE", 3)
	b.put("FDCAN1.TXBAR", 1)
	b.has("FDCAN1.TXFQS", device.Word, 1<<16|2)
	b.wait(100 * canBit) // too short for all of it at the nominal rate
	b.same("the frames", *b.seen, []string{"01234567##10102030405060708090A0B0C"})
	b.has("FDCAN1.TXFQS", device.Word, 1<<16|1<<8|3)
	b.has("FDCAN1.TXEFS", 7, 1)
	b.expect("the event", fdEvents+4, 0x5A<<24|1<<22|3<<20|9<<16)
	b.same("the two lines", []bool{b.pending(21), b.pending(22)}, []bool{false, true})
	b.noticed()
}

func TestFDCANFilters(t *testing.T) {
	b := newFDCAN(t, 2<<16|2<<4) // two standard filters, and other standard frames are rejected
	b.set(fdFilters, 0, 1<<30|3<<27|0x105<<16|0x106, 4, 2<<27|0x100<<16|0x10F)
	b.arrive("105#", "110#", "107#0102", "00000105#R")
	b.has("FDCAN1.RXFS[1]", device.Word, 1<<16|1)
	b.expect("the header", fdFIFO1, 0x107<<18)
	b.expect("the filter and the length", fdFIFO1+4, 1<<24|2<<16)
	b.expect("the data", fdFIFO1+8, 0x0201)
	b.expect("an extended frame matches no filter", fdFIFO0, 3<<29|0x105)
	b.expect("and says so", fdFIFO0+4, 1<<31)

	b.arrive("108#", "109#", "10A#")
	b.has("FDCAN1.RXFS[1]", device.Word, 3<<24|3)
	b.noticed(finding.Overrun)
	b.put("FDCAN1.RXFA[1]", 1)
	b.has("FDCAN1.RXFS[1]", 0xFFFF, 2<<8|1)
	b.expect("the last was lost", fdFIFO1+2*72, 0x109<<18)
}
