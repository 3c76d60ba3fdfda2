package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/internal/stm32data"
)

// The fields of a channel's CCR.
const (
	dmamuxRequest = 0xFF
	dmamuxSE      = 1 << 16
)

// dmamux lets any request reach any channel of the DMA controllers (RM0440, 13).
type dmamux struct {
	*slot
	channels []*channel
	routes   []channelRoute
	ccr      [16]uint32
}

func newDMAMUX(s *slot, channels []*channel) *dmamux {
	x := &dmamux{slot: s, channels: channels}
	device.Keep(s.Block, &x.ccr)
	rows := []device.Register{{Name: "CSR"}, {Name: "CFR"}, {Name: "RGSR"}, {Name: "RGCFR"}}
	for _, c := range channels {
		n := s.part.Channels[c.id]
		c.selection, c.routes = func() uint32 { return x.ccr[n] & dmamuxRequest }, &x.routes
		rows = append(rows, device.Register{
			Name: numbered("C", int(n)) + "CR", Value: &x.ccr[n], OnWrite: func(_, _ uint32) { c.reselect() },
			Fields: rules{lacks(dmamuxSE, "synchronization")}, // the events that EGE turns on lead only to that, and to the generators
		})
	}
	s.declare(rows...)
	return x
}

// connect implements [requestSink].
func (x *dmamux) connect(r *request, route stm32data.Route) {
	x.routes = append(x.routes, channelRoute{r, route})
}

// Reset implements [emulator.Device].
func (x *dmamux) Reset(cause emulator.ResetCause) {
	x.Block.Reset(cause)
	for _, c := range x.channels {
		c.reselect()
	}
}
