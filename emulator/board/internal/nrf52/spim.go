package nrf52

import (
	"fmt"

	"github.com/embsim/embsim/emulator/board/internal/apb"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

const (
	spimSTART task = 0x010

	spimENDRX   event = 0x110
	spimEND     event = 0x118
	spimENDTX   event = 0x120
	spimSTARTED event = 0x14C

	spimSTALLSTAT = 0x400
	spimPSELMOSI  = 0x50C
	spimPSELMISO  = 0x510
	spimPSELCSN   = 0x514
	spimCONFIG    = 0x554
	spimRXDELAY   = 0x560
	spimCSNDUR    = 0x564
	spimCSNPOL    = 0x568
	spimPSELDCX   = 0x56C
	spimDCXCNT    = 0x570
	spimORC       = 0x5C0

	// spimFast is the one that reaches 32 MHz and drives CSN and DCX.
	spimFast = 3

	frequency16M, frequency32M = 0x0A000000, 0x14000000

	lsbFirst    = 1 << 0 // CONFIG.ORDER
	allCommands = 0xF    // DCXCNT
)

// spimLayout has the fast one's registers too, as drivers write them whatever the instance.
func spimLayout() []register {
	return []register{
		word(spimCONFIG, 7, 0), word(spimORC, 0xFF, 0), word(spimSTALLSTAT, readOnly, 0),
		word(spimRXDELAY, 7, 2), word(spimCSNDUR, 0xFF, 2), word(spimCSNPOL, 1, 0), pinSelect(spimPSELDCX), word(spimDCXCNT, 0xF, 0),
	}
}

// spim is an SPI controller. It exchanges a run of bytes with the bus at once,
// at the time that the last of them ends.
type spim struct {
	*block
	bus   *wiring.SPI
	fast  bool
	alarm *clock.Event
	csn   *pad
	dcx   *pad

	tx, rx    buffer
	position  uint32 // the bytes exchanged so far
	until     uint32 // and those at the end of the run
	since     uint64 // the cycle at which the run began
	busy      bool
	stopping  bool
	suspended bool
}

func (s *spim) init(b *block, n int) {
	aliases := []string{fmt.Sprint("SPI", n)}
	if n < 2 {
		aliases = append(aliases, fmt.Sprint("TWISPI", n))
	}
	*s = spim{block: b, bus: b.m.Wiring().AddSPI(fmt.Sprint("SPIM", n), aliases...), fast: n == spimFast}
	s.alarm = b.m.CoreClock().NewEvent(clock.Anything, s.finishRun)
}

func (s *spim) enable(on bool) {
	s.busy, s.stopping, s.suspended = false, false, false
	s.alarm.Cancel()
	s.csn.take(wiring.Floating)
	s.dcx.take(wiring.Floating)
	s.csn, s.dcx = nil, nil
	if on {
		s.shorts = []short{{17, spimEND, spimSTART}}
		s.selectTarget(false)
	}
}

func (s *spim) selectTarget(selected bool) {
	if s.fast {
		s.csn = s.gpio.selected(*s.reg(spimPSELCSN))
		s.dcx = s.gpio.selected(*s.reg(spimPSELDCX))
		s.csn.take(wiring.LevelOf(selected == (*s.reg(spimCSNPOL) != 0)))
	}
}

// byteCycles returns the core cycles that a byte takes.
func (s *spim) byteCycles() uint64 {
	switch rate := *s.reg(busFREQUENCY); {
	case s.fast && rate == frequency16M:
		return 8 * coreHz / 16_000_000
	case s.fast && rate == frequency32M:
		return 8 * coreHz / 32_000_000
	default:
		return 8 * bitTicks(rate) * (coreHz / pclkHz)
	}
}

func (s *spim) run(t task) bool {
	switch t {
	case spimSTART:
		s.tx, s.rx = s.latch(regTXD), s.latch(regRXD)
		s.position, s.busy = 0, true
		s.stopping, s.suspended = false, false
		s.selectTarget(true)
		s.raise(spimSTARTED)
		s.beginRun()
	case busSTOP:
		s.stopping = true
		if s.alarm.Scheduled() {
			s.cutRun()
		} else {
			s.finishRun()
		}
	case busSUSPEND:
		s.suspended = true
		if s.alarm.Scheduled() {
			s.cutRun()
		}
	case busRESUME:
		s.suspended = false
		if s.busy && !s.alarm.Scheduled() {
			s.beginRun()
		}
	default:
		return false
	}
	return true
}

// beginRun goes on to the next point at which a buffer ends.
func (s *spim) beginRun() {
	s.since, s.until = s.m.Cycles(), min(s.tx.count, s.rx.count)
	if s.until <= s.position {
		s.until = max(s.tx.count, s.rx.count)
	}
	s.scheduleRun()
}

// cutRun ends the run with the byte that is under way.
func (s *spim) cutRun() {
	s.until = min(s.until, s.position+uint32((s.m.Cycles()-s.since)/s.byteCycles())+1)
	s.scheduleRun()
}

func (s *spim) scheduleRun() {
	s.alarm.At(s.since + max(uint64(s.until-s.position)*s.byteCycles(), 1))
}

func (s *spim) finishRun() {
	for s.busy && s.position < s.until {
		s.exchange()
	}
	ended := s.busy && (s.stopping || s.tx.left()+s.rx.left() == 0)
	if s.busy {
		s.endBuffer(&s.rx, spimENDRX, ended)
		s.endBuffer(&s.tx, spimENDTX, ended)
	}
	if ended {
		s.busy = false
		s.selectTarget(false)
	}
	switch {
	case s.stopping:
		s.stopping = false
		s.raise(busSTOPPED)
	case ended:
		s.raise(spimEND)
	case !s.suspended:
		s.beginRun()
	}
}

// endBuffer raises a buffer's event, once, when it is used up or the transfer is over.
func (s *spim) endBuffer(buf *buffer, e event, over bool) {
	if buf.channel != 0 && (over || buf.left() == 0) {
		s.account(buf)
		buf.channel = 0
		s.raise(e)
	}
}

func (s *spim) exchange() {
	if s.dcx != nil {
		commands := *s.reg(spimDCXCNT)
		s.dcx.take(wiring.LevelOf(commands != allCommands && s.position >= commands))
	}
	var out byte
	if s.tx.left() > 0 {
		out = s.fetch(&s.tx)
	} else {
		out = byte(*s.reg(spimORC))
	}
	in, answered := s.bus.Exchange(out, *s.reg(spimCONFIG)&lsbFirst != 0)
	s.position++
	if s.rx.left() == 0 {
		return
	}
	if !answered {
		in = s.undriven(out)
	}
	s.deposit(&s.rx, 1, uint32(in))
}

// undriven returns what MISO gives when no device answers.
func (s *spim) undriven(out byte) byte {
	miso := s.gpio.selected(*s.reg(spimPSELMISO))
	if miso != nil && miso == s.gpio.selected(*s.reg(spimPSELMOSI)) {
		return out
	}
	return byte(apb.Bits(miso != nil && miso.Level() == wiring.High, 0xFF))
}
