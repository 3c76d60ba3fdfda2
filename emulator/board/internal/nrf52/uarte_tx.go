package nrf52

import (
	"bytes"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// A transmitter sends a buffer. The far end gets it a line at a time, as each
// line's last byte leaves, so that other output does not land in the middle of one.
type transmitter struct {
	alarm *clock.Event
	buffer
	data     []byte
	shown    uint32 // how much of data the far end has
	since    uint64 // when byte number done began to leave
	on, busy bool
	queued   bool // STARTTX came while it was busy
	stopping bool
	paused   bool // by CTS
}

func (u *uarte) startSending() {
	t := &u.tx
	t.on = true
	switch {
	case u.legacy():
	case t.busy:
		t.queued = true
	default:
		t.buffer, t.data = u.latch(regTXD), t.data[:0]
		for t.left() > 0 {
			t.data = append(t.data, u.fetch(&t.buffer))
		}
		t.done, t.shown = 0, 0
		u.beginFrames()
		u.raise(uarteTXSTARTED)
	}
}

func (u *uarte) beginFrames() {
	u.tx.since = u.pclk.Now()
	u.tx.busy = true
	u.tx.paused = u.held()
}

// sendByte is a write to the older UART's TXD.
func (u *uarte) sendByte(b byte) {
	t := &u.tx
	u.wire.Transmit(b)
	if !t.busy {
		t.buffer = buffer{channel: regTXD, count: 1}
		t.data = append(t.data[:0], b)
		t.shown = 1
		u.beginFrames()
	}
}

// stopSending lets the byte that is leaving finish.
func (u *uarte) stopSending() {
	t := &u.tx
	t.on, t.queued, t.stopping = false, false, true
	switch {
	case !t.busy:
		u.endSending()
	case t.paused:
		t.count = t.done
	default:
		t.count = min(t.count, t.done+1)
	}
}

// held reports whether the far end forbids sending. A CTS pin that floats allows it.
func (u *uarte) held() bool {
	return u.cts != nil && *u.reg(uarteCONFIG)&flowControl != 0 && u.cts.Level() == wiring.High
}

func (u *uarte) settle() {
	t := &u.tx
	if !t.busy {
		return
	}
	if t.paused {
		t.since = u.pclk.Now()
	}
	frame := u.frame()
	if sent := uint32(min((u.pclk.Now()-t.since)/frame, uint64(t.left()))); sent > 0 {
		t.done += sent
		t.since += uint64(sent) * frame
		t.paused = u.held()
		if t.data[t.done-1] == '\n' {
			u.show(t.done)
		}
		u.raise(uarteTXDRDY)
	}
	t.paused = t.paused && u.held()
	if t.left() == 0 {
		u.endSending()
	}
}

func (u *uarte) endSending() {
	t := &u.tx
	if t.busy {
		t.busy = false
		u.show(t.done)
		if !u.legacy() {
			u.account(&t.buffer)
			u.raise(uarteENDTX)
		}
	}
	if t.stopping {
		t.stopping = false
		u.raise(uarteTXSTOPPED)
	}
	if t.queued {
		t.queued = false
		u.startSending()
	}
}

// show gives the far end the data up to an index.
func (u *uarte) show(end uint32) {
	for t := &u.tx; t.shown < end; {
		t.shown++
		u.wire.Transmit(t.data[t.shown-1])
	}
}

func (u *uarte) planSending() {
	t := &u.tx
	if !t.busy || t.paused && t.left() > 0 {
		t.alarm.Cancel()
		return
	}
	count := t.left()
	if u.noticed(uarteTXDRDY) || u.held() {
		count = min(count, 1)
	} else if i := bytes.IndexByte(t.data[t.done:t.count], '\n'); i >= 0 {
		count = uint32(i) + 1
	}
	t.alarm.At(t.since + uint64(count)*u.frame())
}
