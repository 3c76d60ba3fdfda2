package serial

import "github.com/embsim/embsim/emulator/clock"

// Resume lets a receiver whose input had ended listen again, as a port from
// [emulator.Machine.AddSerialPort] may ask. [Receiver.Listen] must follow.
func (r *Receiver) Resume() { r.ended = false }

// SetEffect says what the arrival of a byte may do, if that is more than raising
// the port's line: it may go on to memory, say.
func (r *Receiver) SetEffect(effect clock.Effect) { r.arrival.Effect = effect }
