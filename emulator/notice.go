package emulator

import "github.com/embsim/embsim/finding"

// A Notice is how a device says that firmware has misused it. The device still
// does what the chip would do. Whoever listens decides whether the run goes on.
type Notice struct {
	Name finding.Name

	// Subject is what was misused, such as USART2. Notices with the same name and
	// subject are one finding, which counts them.
	Subject string

	// Message says what happened and names the subject, and Advice, which may be
	// empty, says how it is usually mended.
	Message, Advice string

	// Origin is the address of the instruction to blame, for a notice that comes
	// from an event and so has nothing to do with the code that is running. If it
	// is 0, the instruction at the PC is to blame.
	Origin uint32
}

// Report passes a device's notice to the hooks of [Machine.OnNotice].
func (m *Machine) Report(n Notice) {
	if !m.rehearsing() {
		m.ReadCounts()
		m.hooks.notice.call(n)
	}
}

// OnNotice calls f for each notice of a device.
func (m *Machine) OnNotice(f func(Notice)) Hook { return m.hooks.notice.add(f) }
