package serial

// Resume lets a receiver whose input had ended listen again, as a port from
// [emulator.Machine.AddSerialPort] may ask. [Receiver.Listen] must follow.
func (r *Receiver) Resume() { r.ended = false }
