package play

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// An expectation is something that must happen after its step has begun.
type expectation interface {
	// begin starts to watch. It calls changed when met may have become true.
	begin(changed func())
	met() bool
	// describe says what is expected, and what was seen instead.
	describe() (what string, seen []string)
	// save returns a function that puts the expectation back as it is now.
	save() (restore func())
}

// A missable expectation has one chance, so its step need not wait for the deadline to fail.
type missable interface{ missed() bool }

// expectations returns new ones, none of which has begun.
func (s *step) expectations() []expectation {
	p := s.player
	list := s.usbExpectations()
	if len(s.Expect) > 0 {
		list = append(list, p.expectText(s.Expect...))
	}
	if s.ExpectRegex != nil {
		list = append(list, &line{output: p.output, pattern: s.ExpectRegex})
	}
	if len(s.ExpectReply) > 0 {
		from := "a serial port"
		if s.port != nil {
			from = s.port.Name()
		}
		list = append(list, expectBytes(p.portStream(s.port), "from "+from, spell, s.ExpectReply))
	}
	for _, name := range sortedKeys(s.ExpectWrite) {
		list = append(list, expectBytes(p.devices[name].written, "to "+name, hex, s.ExpectWrite[name]))
	}
	if len(s.ExpectCAN) > 0 {
		list = append(list, &canFrames{wiring: p.m.Wiring(), wants: s.ExpectCAN})
	}
	for _, wanted := range s.screens {
		list = append(list, &screen{wantedScreen: wanted, player: p})
	}
	if s.ExpectPanic != nil {
		list = append(list, &panicking{player: p, text: s.ExpectPanic.Text})
	}
	return append(list, s.resetExpectations()...)
}

// portStream returns what the firmware sends on a port, or on all of them for nil.
func (p *Player) portStream(port *wiring.Port) *stream {
	if p.ports[port] == nil {
		p.ports[port] = p.newStream()
		for _, other := range p.m.Wiring().Ports() {
			if port == nil || other == port {
				other.OnTransmit(p.ports[port].add)
			}
		}
	}
	return p.ports[port]
}

// A search waits for strings of bytes, one after the other.
type search struct {
	stream *stream
	wants  [][]byte // those still to come
	from   int      // the stream's total when the wait for the first of them began
	watch  *watch
}

func newSearch(s *stream, wants ...[]byte) search {
	for _, want := range wants {
		s.keep = max(s.keep, len(want))
	}
	return search{stream: s, wants: wants}
}

func (s *search) begin(changed func()) {
	s.from = s.stream.total
	s.watch = &watch{tell: changed, found: func() bool {
		if s.stream.endsWith(s.wants[0], s.from) {
			s.wants, s.from = s.wants[1:], s.stream.total
		}
		return s.met()
	}}
	s.stream.watches = append(s.stream.watches, s.watch)
}

func (s *search) save() func() { return saveValue(s) }

func (s *search) met() bool { return len(s.wants) == 0 }

// early says so if what is wanted is among the bytes that came before the wait.
func (s *search) early() []string {
	if bytes.Contains(s.stream.tail[:len(s.stream.tail)-len(s.stream.since(s.from))], s.wants[0]) {
		return []string{"it came earlier, and only what follows the step's beginning and its last match counts"}
	}
	return nil
}

type text struct{ search }

func (p *Player) expectText(texts ...string) *text {
	wants := make([][]byte, len(texts))
	for i, t := range texts {
		wants[i] = []byte(strings.ReplaceAll(t, "\r", ""))
	}
	return &text{newSearch(p.output, wants...)}
}

func (t *text) describe() (string, []string) {
	return fmt.Sprintf("%q", t.wants[0]), append(printedSince(t.stream, t.from), t.early()...)
}

// shown is the most lines or transactions that a message quotes.
const shown = 5

func printedSince(output *stream, from int) []string {
	printed := strings.Trim(string(output.since(from)), "\n")
	if printed == "" {
		return []string{"the firmware printed nothing in that time"}
	}
	lines := strings.Split(printed, "\n")
	notes := []string{fmt.Sprintf("instead the firmware printed, last at %v:", output.last)}
	if len(lines) > shown {
		notes = append(notes, "  ...")
		lines = lines[len(lines)-shown:]
	}
	for _, l := range lines {
		notes = append(notes, "  "+l)
	}
	return notes
}

// A line waits for a whole line of output that matches.
type line struct {
	output  *stream
	pattern *regexp.Regexp
	from    int
	found   bool
}

func (l *line) begin(changed func()) {
	l.from = l.output.total
	l.output.watches = append(l.output.watches, &watch{tell: changed, found: func() bool {
		if text, ended := bytes.CutSuffix(l.output.unmixedSince(l.from), []byte("\n")); ended {
			l.found = l.pattern.Match(text[bytes.LastIndexByte(text, '\n')+1:])
		}
		return l.found
	}})
}

func (l *line) save() func() { return saveValue(l) }

func (l *line) met() bool { return l.found }

func (l *line) describe() (string, []string) {
	return fmt.Sprintf("a line that matches '%v'", l.pattern), printedSince(l.output, l.from)
}

// A transfer waits for bytes on a serial port or a bus.
type transfer struct {
	search
	way    string
	format func([]byte) string
}

func expectBytes(s *stream, way string, format func([]byte) string, want []byte) *transfer {
	return &transfer{newSearch(s, want), way, format}
}

func (t *transfer) describe() (string, []string) {
	const longest = 64
	notes := []string{"nothing was sent in that time"}
	if seen := t.stream.transactions(t.from); len(seen) > 0 {
		notes[0] = fmt.Sprintf("instead the firmware sent, last at %v:", t.stream.last)
		for _, data := range seen[max(len(seen)-shown, 0):] {
			if len(data) > longest {
				notes = append(notes, "  ... "+t.format(data[len(data)-longest:]))
			} else {
				notes = append(notes, "  "+t.format(data))
			}
		}
	}
	return t.format(t.wants[0]) + " " + t.way, append(notes, t.early()...)
}

// hex writes bytes as a scenario file does.
func hex(data []byte) string {
	return "[" + strings.ReplaceAll(fmt.Sprintf("% #x", data), " ", ", ") + "]"
}

// spell is hex, unless the bytes are text.
func spell(data []byte) string {
	if bytes.ContainsFunc(data, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsPrint(r) && !unicode.IsSpace(r) }) {
		return hex(data)
	}
	return fmt.Sprintf("%q", data)
}

// panicking waits for a panic, and then for its text in the message or in what its handler prints.
type panicking struct {
	player  *Player
	text    string
	changed func()
	printed *text // nil until there is a panic
	found   bool
}

func (p *panicking) begin(changed func()) { p.changed = changed }

func (p *panicking) save() func() {
	restore := saveValue(p)
	if p.printed == nil {
		return restore
	}
	restorePrinted := p.printed.save()
	return func() { restore(); restorePrinted() }
}

func (p *panicking) met() bool {
	if p.found {
		return true
	}
	message, ok := p.player.host.Panic()
	switch {
	case !ok:
	case strings.Contains(message, p.text), p.printed != nil && p.printed.met():
		p.found = true
		if p.printed != nil {
			p.printed.stream.unwatch(p.printed.watch)
		}
		p.player.host.ExpectPanic()
	case p.printed == nil:
		p.printed = p.player.expectText(p.text)
		p.printed.begin(p.changed)
	}
	return p.found
}

func (p *panicking) describe() (string, []string) {
	what := "a panic"
	if p.text != "" {
		what = fmt.Sprintf("a panic with %q", p.text)
	}
	if _, ok := p.player.host.Panic(); ok {
		return what, []string{"there was a panic, without that text"}
	}
	return what, []string{"there was none"}
}

// A pinLevel is what one pin must be.
type pinLevel struct {
	pin  *wiring.Pin
	want wiring.Level
}

// A level follows a pin while a step expects something of it.
type level struct {
	pinLevel
	player *Player

	changes int
	last    time.Duration
	stop    func()
}

func (l *level) begin() {
	l.stop = l.pin.OnChange(clock.Nothing, func(wiring.Level) {
		l.changes, l.last = l.changes+1, l.player.m.Now()
		l.player.look.After(0)
	})
}

func (l *level) wrong() bool { return l.pin.Level() != l.want }

func (l *level) describe() (string, []string) {
	seen := fmt.Sprintf("it is %v, and has not changed since the step began", l.pin.Level())
	switch {
	case l.changes == 1:
		seen = fmt.Sprintf("it went %v at %v", l.pin.Level(), l.last)
	case l.changes > 1:
		seen = fmt.Sprintf("it went %v at %v, the last of %d changes since the step began", l.pin.Level(), l.last, l.changes)
	}
	return fmt.Sprintf("%s %v", l.player.pins.Label(l.pin), l.want), []string{seen}
}
