package stm32

import (
	"cmp"
	"strings"

	"github.com/embsim/embsim/emulator/device"
)

// A pll is the fields that set up one PLL. Each family has only some of them.
type pll struct {
	rcc *rcc

	source bitField
	inputs [4]oscillatorID // by the value of source

	m, n, p, q, r                bitField
	pIs17                        bitField // the older choice of P, which counts where p is 0
	lowestOfM                    bitField // that bit once more, in another register
	pEnabled, qEnabled, rEnabled bitField

	// settings are the fields that cannot be changed while the PLL is on.
	settings []bitField
}

// pllFactors say what a PLL makes of its input. A divisor is 0 if its output is off.
type pllFactors struct {
	input         oscillatorID
	m, n, p, q, r uint64
	system        uint64 // the one of p and r that the core can run on
}

// A pllRange holds the frequencies that a PLL is specified for. The input is what is left after M.
type pllRange struct{ minInput, maxInput, minVCO, maxVCO uint64 }

func (r *rcc) newPLL(name string) *pll {
	p := &pll{rcc: r}
	selector := "PLLCFGR.PLLSRC"
	if r.part.family == &f3 {
		selector = "CFGR.PLLSRC"
		p.m, p.n, p.q = r.field("PREDIV"), r.field("PLLMUL"), r.field("USBPRE")
		p.lowestOfM = r.field("PLLXTPRE")
		p.settings = []bitField{p.m, p.n, p.lowestOfM}
	} else {
		own := func(field string) bitField { return r.field(name + "CFGR." + field) }
		p.m, p.n, p.p, p.q, p.r, p.pIs17 = own("PLLM"), own("PLLN"), own("PLLP"), own("PLLQ"), own("PLLR"), own("PLLPBIT")
		p.pEnabled, p.qEnabled, p.rEnabled = own("PLLPEN"), own("PLLQEN"), own("PLLREN")
		if !p.m.exists() || r.part.family == &f4 && !r.part.is("f411", "f412", "f413", "f446") {
			p.m = r.field("PLLCFGR.PLLM") // which all the PLLs share
		}
		p.settings = []bitField{own("PLLM"), p.n, p.p, p.q, p.r, p.pIs17}
	}
	p.source = r.field(selector)
	p.inputs = r.oscillatorsChosenBy(selector)
	if name == "PLL" {
		p.settings = append(p.settings, p.source)
	}
	return p
}

// lockOfPLLs returns the Locked of a register, in which a PLL's settings are fixed while it is on.
func (r *rcc) lockOfPLLs(register *uint32) func() uint32 {
	return func() (locked uint32) {
		for n := mainPLL; n < noOscillator; n++ {
			if o := &r.oscillators[n]; o.on.isSet() {
				for _, f := range o.pll.settings {
					locked |= device.Bits(f.word == register, f.bits)
				}
			}
		}
		return locked
	}
}

func (p *pll) factors() pllFactors {
	at := func(f bitField) uint64 { return uint64(f.get()) }
	f := pllFactors{input: p.inputs[p.source.get()], n: at(p.n)}
	switch family := p.rcc.part.family; {
	case family == &f3:
		// Its VCO runs at twice the output, and gives USB a half or a third of itself.
		f.m, f.n, f.p, f.q = (at(p.m)|at(p.lowestOfM))+1, 2*min(f.n+2, 16), 2, 3-at(p.q)
		if f.system = f.p; !p.source.isSet() { // half the HSI
			f.m = 2
		}
	case family == &f4:
		// A Q of 0 is taken for 16, as a counter of four bits would. The manual does
		// not allow it, but Embassy's examples leave it so and go on to use the RNG.
		f.m, f.p, f.q, f.r = at(p.m), 2*(at(p.p)+1), cmp.Or(at(p.q), 16), at(p.r)
		f.system = f.p
	default:
		f.m, f.p, f.q, f.r = at(p.m)+1, cmp.Or(at(p.p), 7+10*at(p.pIs17)), 2*(at(p.q)+1), 2*(at(p.r)+1)
		if family.hasRadio() {
			f.p, f.q, f.r = at(p.p)+1, at(p.q)+1, at(p.r)+1
		}
		f.p, f.q, f.r = f.p*at(p.pEnabled), f.q*at(p.qEnabled), f.r*at(p.rEnabled)
		f.system = f.r
	}
	if f.input == hse {
		f.m <<= p.rcc.hsePrescaler.get()
	}
	return f
}

// output returns the frequency of the VCO for an input, divided by one of the output divisors.
func (f pllFactors) output(input, divisor uint64) uint64 {
	if f.m == 0 || divisor == 0 {
		return 0
	}
	return input * f.n / (f.m * divisor)
}

// divisor returns that of an output, by what follows the PLL's name in the table.
func (f pllFactors) divisor(output string) uint64 {
	switch output {
	case "P":
		return f.p
	case "Q":
		return f.q
	case "R":
		return f.r
	case "P_MUL_2":
		return f.p / 2
	case "DIV_2":
		return f.p * 2
	}
	return f.system
}

// splitOutput splits a name such as PLL1_Q into those of an oscillator and of its output.
func splitOutput(name string) (oscillator, output string) {
	oscillator, output, _ = strings.Cut(name, "_")
	if oscillator == "PLL1" || oscillator == "PLLCLK" {
		oscillator = "PLL"
	}
	return oscillator, output
}
