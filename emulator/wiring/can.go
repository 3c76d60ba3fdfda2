package wiring

import "slices"

// A CAN is the bus of one of the chip's CAN controllers, with a transceiver, and a far node that stands for all the others.
type CAN struct {
	name   string
	wiring *Wiring
	sent   func()

	// Node says how the far node behaves. Set it before the run.
	Node CANNode

	pending   []CANFrame
	listeners listeners[func(CANFrame)]
}

// A CANNode is the far node of a bus. The zero value follows the chip's bit rates, and acknowledges its frames.
type CANNode struct {
	// With rates of its own, in bits a second, frames are lost while the chip's are too far from them.
	BitRate, DataBitRate uint32

	// A Silent node acknowledges nothing, as if the chip were alone on the bus.
	Silent bool
}

// canTraffic is what the outside has sent on any of the buses.
type canTraffic struct {
	unclaimed []CANFrame // those that are for whichever controller can take them first
	frames    uint64
}

// AddCAN gives the chip a CAN bus. sent is called when there may be a new frame for [CAN.Next].
func (w *Wiring) AddCAN(sent func(), name string) *CAN {
	return w.can.add(&CAN{name: name, wiring: w, sent: sent}, name, nil)
}

// CANs returns the bus of the named controller, or every bus if the name is empty.
func (w *Wiring) CANs(name string) ([]*CAN, error) { return w.can.match("CAN controller", name) }

// SendCAN is [CAN.Send] on the bus of whichever controller is the first to listen.
func (w *Wiring) SendCAN(frame CANFrame) {
	w.canTraffic.unclaimed = append(w.canTraffic.unclaimed, frame)
	w.canTraffic.frames++
	for _, b := range w.can.items {
		b.sent()
	}
}

// Name returns the name of the bus's controller.
func (b *CAN) Name() string { return b.name }

// Send has the far node send a frame, after any that it has yet to send. A node repeats a
// frame until it is acknowledged, so the frame waits for the controller to join the bus.
func (b *CAN) Send(frame CANFrame) {
	b.pending = append(b.pending, frame)
	b.wiring.canTraffic.frames++
	b.sent()
}

// OnTransmit calls f with each frame of the chip's that the far node has received.
func (b *CAN) OnTransmit(f func(CANFrame)) (remove func()) { return b.listeners.add(f) }

// Transmit is the chip's side of [CAN.OnTransmit].
func (b *CAN) Transmit(frame CANFrame) {
	for _, f := range b.listeners {
		(*f)(frame)
	}
}

// Next returns the frame that the far node is trying to send, or nil. It is for a controller that listens.
func (b *CAN) Next() *CANFrame {
	if shared := &b.wiring.canTraffic; len(shared.unclaimed) > 0 {
		b.pending, shared.unclaimed = append(b.pending, shared.unclaimed...), nil
	}
	if len(b.pending) == 0 {
		return nil
	}
	return &b.pending[0]
}

// Done says that the frame of [CAN.Next] has passed.
func (b *CAN) Done() { b.pending = b.pending[1:] }

// clipped returns the traffic with no spare capacity, so that a later frame cannot write over one of a snapshot.
func (t canTraffic) clipped() canTraffic { return canTraffic{slices.Clip(t.unclaimed), t.frames} }
