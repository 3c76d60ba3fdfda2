package serial

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/wiring"
)

// FirstIsTerminal gives the console to m's first port alone, as QEMU does. What
// the others send to nobody is reported, so that output never vanishes silently.
// bases holds the address of each port.
func FirstIsTerminal(m *emulator.Machine, bases []uint32) {
	ports := m.Wiring().Ports()
	m.SetTerminal(ports[0], func(port *wiring.Port) {
		m.ReportUnmodelled("the far end of "+port.Name(), bases[slices.Index(ports, port)], true)
	})
}
